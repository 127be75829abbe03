// One run of the user's command, under observation.
#pragma once

#include "job/keeper.hpp"
#include "job/preload.hpp"
#include "job/shared_record.hpp"
#include "system/host.hpp"

namespace hostpace {

/// What the runs of one command share.
struct JobStage {
  /// Throws if there is no library to load into a job.
  JobStage();

  Host host;
  SharedTally tally;
  JobKeeper keeper;
};

struct JobStart {
  enum class Output {
    own,         ///< It has the terminal, as it would without hostpace.
    to_errors,   ///< The same, but standard output is kept for the answer.
    kept_aside,  ///< It reads nothing, and what it prints goes to a file.
  };
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  WaitMode wait = WaitMode::automatic;
  Output output = Output::own;
  /// A run that is made for a trial alone does not outlive this object, or hostpace. Any other does.
  bool is_disposable = false;
  std::optional<Duration> timeout;
};

class JobRun : boost::noncopyable {
 public:
  /// Throws an InputError if it cannot be started.
  JobRun(JobStage& stage, const JobStart& start);
  ~JobRun();

  [[nodiscard]] pid_t pid() const { return child_->pid(); }
  [[nodiscard]] const Child& child() const { return *child_; }
  [[nodiscard]] SharedRecord& record() { return record_; }

  /// Whether it has ended, or the user has interrupted. It is stopped here once its time is up, so ask often.
  bool is_over();
  [[nodiscard]] bool timed_out() const { return timed_out_; }
  /// Interrupts it as Ctrl-C would, and then more firmly, until it has ended.
  void stop();
  /// Stops observing, and waits for its end. Unset if the user interrupts hostpace and the job goes on.
  std::optional<Ending> finish();

  /// How it ended, and its last line if that was kept, unless it succeeded or still runs.
  [[nodiscard]] std::optional<std::string> failure() const;
  /// A path to the standard output and error that were kept aside.
  [[nodiscard]] std::string output_path() const;
  /// Why none of its calls was seen.
  [[nodiscard]] std::string why_no_calls() const;

 private:
  bool await_end(Duration limit) const;
  void note_processes();

  JobStage& stage_;
  std::optional<Duration> timeout_;
  SharedRecord record_;
  Descriptor output_;
  Ledger ledger_;
  std::optional<Child> child_;
  Duration ran_{};
  Duration asked_at_;
  Duration noted_at_{};
  int continuations_;
  bool timed_out_ = false;
};

/// For a job, CUDA's default stands for whatever wait the program chose itself.
preload::Mode mode_for(WaitMode wait);

}  // namespace hostpace
