// The options of a command that measures inside the user's job.
#pragma once

#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "job/job_run.hpp"

namespace hostpace {

class JobOptions {
 public:
  JobOptions(CLI::App& command, const CLI::Option* words) : words_(words) {
    command.add_flag("--stop", stop_, "Interrupt the job once the answer is known")->needs("COMMAND");
    add_parsed_option(command, "--timeout", "TIME", "Interrupt a run of the job after this long, such as 5min",
                      [this](const std::string& text) { timeout_ = parse_duration(text, 1ms, 1000h); })
        ->needs("COMMAND");
  }

  [[nodiscard]] bool given() const { return words_->count() > 0; }
  [[nodiscard]] bool stop() const { return stop_; }
  [[nodiscard]] JobStart start(const Outputs& outputs) const {
    return {.command = words_->results(),
            .output = outputs.takes_standard_output() ? JobStart::Output::to_errors : JobStart::Output::own,
            .timeout = timeout_};
  }

 private:
  const CLI::Option* words_;
  bool stop_ = false;
  std::optional<Duration> timeout_;
};

}  // namespace hostpace
