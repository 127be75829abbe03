#include "commands/wrap/wrapped_run.hpp"

#include <cstdio>

#include "commands/wrap/step_saver.hpp"
#include "commands/wrap/summary.hpp"
#include "job/stand_in.hpp"
#include "output/table.hpp"

namespace hostpace {
namespace {

// As a shell has them.
constexpr int exit_cannot_run = 126;
constexpr int exit_not_found = 127;

}  // namespace

int run_wrapped(const std::vector<std::string>& command, const Wrapping& wrapping,
                const std::optional<OutputFile>& shape_file) {
  const SharedTally tally;
  Launch launch{.arguments = command, .descriptors = {{tally.descriptor(), tally.descriptor()}}};
  if (!why_no_library()) launch.environment = preload_environment(wrapping, tally.path());
  std::optional<StepSaver> saver;
  if (shape_file) launch.environment.insert(saver.emplace(tally, wrapping.mode).variable());

  const auto start = std::chrono::steady_clock::now();
  Ending ending;
  try {
    // The step may be saved to one of them.
    ending = stand_in_for(launch, shape_file.has_value());
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "hostpace: %s\n", terminal_text(error.what()).c_str());
    return error.code() == std::errc::no_such_file_or_directory ? exit_not_found : exit_cannot_run;
  }

  const WaitsSeen seen = tally.seen();
  std::string summary = wrap_summary(seen, wrapping, std::chrono::steady_clock::now() - start);
  if (shape_file) summary += "  " + terminal_text(saver->save(command, *shape_file)) + "\n";
  std::fputs(summary.c_str(), stderr);
  return end_like(ending);
}

}  // namespace hostpace
