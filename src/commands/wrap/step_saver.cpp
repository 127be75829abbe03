#include "commands/wrap/step_saver.hpp"

#include <fmt/format.h>

#include <csignal>

#include "findings/job_caveats.hpp"
#include "job/preload.hpp"
#include "job/saved_step.hpp"

namespace hostpace {
namespace {

// Long enough for the mean to take in stalls that come now and then.
constexpr Duration saving_survey = 3s;

}  // namespace

StepSaver::StepSaver(const SharedTally& tally, preload::Mode mode) {
  profile_ = std::async(std::launch::async, [this, &tally, mode] {
    // The launcher's thread passes signals on.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    JobObserver observer{record_, getpid(), [this] { return command_ended_.load(); }};
    const auto leave_command = [&](SharedRecord* record) {
      record->stop();
      tally.switch_to(mode);
    };
    const std::unique_ptr<SharedRecord, decltype(leave_command)> at_end{&record_, leave_command};
    auto profile = survey_job(host_, observer, saving_survey, [&] { tally.switch_to(preload::off); });
    if (profile) complete_profile(*profile, observer);
    return profile;
  });
}

std::string StepSaver::save(const std::vector<std::string>& command, const OutputFile& file) {
  command_ended_ = true;
  try {
    const auto profile = profile_.get();
    if (!profile) return fmt::format("{} was not written: the command launched no CUDA work.", file.path().string());
    file.write(saved_step_text(*profile, host_, program_name(command)));
    std::string doubts;
    for (const Finding& caveat : job_caveats(*profile))
      doubts += caveat.weight == Weight::warning ? caveat.text + " " : "";
    return fmt::format("{}Its step is saved: hostpace plan {}", doubts, shell_line({file.path()}));
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace hostpace
