#include "cli/command.hpp"

#include <fmt/ranges.h>

#include "cli/outputs.hpp"
#include "commands/probe/probe.hpp"
#include "gpu/backend.hpp"
#include "input/lists.hpp"
#include "kernels/permutations.hpp"
#include "output/progress.hpp"

namespace hostpace {
namespace {

class ProbeCommand {
 public:
  explicit ProbeCommand(CLI::App& command) : outputs_(command) {
    command
        .add_option("PART,--workload", parts_, fmt::format("Only these: {}", fmt::join(names_of<probe::Part>, ", ")))
        ->delimiter(',');
    add_parsed_option(command, "--device", "N,...", "CUDA's numbers of the cards (default: all)",
                      [this](const std::string& text) { request_.devices = counts(text, 0, most_devices); });
    add_parsed_option(command, "--time", "DURATION",
                      "For each figure; 2s or more shows what the power limit sustains (default: 40ms)",
                      [this](const std::string& text) { request_.time = parse_duration(text, 1ms, 1min); });
    add_parsed_option(command, "--repeats", "N", "Of each figure, within that time (default: 6)",
                      [this](const std::string& text) { request_.repeats = count(text, 2, most_repeats); });
    add_parsed_option(command, "--arithmetic", "N,...",
                      "Multiply-adds for each element of stream-fp64 (default: 1,256)",
                      [this](const std::string& text) { request_.arithmetic = counts(text, 1, most_arithmetic); });
    add_parsed_option(command, "--items", "N", "How many things to permute (default: 13; at most 14)",
                      [this](const std::string& text) {
                        request_.items = count(text, permutations::free_items, permutations::most_items);
                      });
  }

  int run() {
    request_.parts = probe::parts_named(parts_);
    outputs_.open();
    const probe::ProbeResult result = measure();
    Answer answer = probe_answer(result);
    answer.finished = !result.failed;
    outputs_.write(std::move(answer));
    return result.failed ? exit_failed : exit_done;
  }

 private:
  static constexpr int most_devices = 1023;
  static constexpr int most_repeats = 1000;
  // One block of a slow card takes about a second at this many, which a display's watchdog still allows.
  static constexpr int most_arithmetic = 1024;

  static int count(std::string_view text, int least, int most) {
    return static_cast<int>(parse_count(text, least, most));
  }
  static std::set<int> counts(std::string_view list, int least, int most) {
    std::set<int> values;
    for_each_listed(list, [&](const std::string& text) { values.insert(count(text, least, most)); });
    return values;
  }

  [[nodiscard]] probe::ProbeResult measure() const {
    const auto start = std::chrono::steady_clock::now();
    ProgressBar bar{request_.time * request_.parts.size()};
    const auto on_progress = [&](double done) {
      bar.expect((std::chrono::steady_clock::now() - start) * (1 / done - 1));
    };
    try {
      if constexpr (HOSTPACE_CUDA) return probe_cards(request_, on_progress);
      throw NoGpu{"this build has no CUDA support"};
    } catch (const NoGpu& absent) {
      throw NoGpu{
          fmt::format("there is no GPU to probe: {}. To predict one card against another without either, try: "
                      "hostpace compare 1080ti 3090 --workload train-fp32",
                      absent.what())};
    }
  }

  Outputs outputs_;
  std::vector<std::string> parts_;
  probe::Request request_;
};

const bool has_probe_command = register_command<ProbeCommand>("probe", "What can this card and its link really do?");

}  // namespace
}  // namespace hostpace
