// A real job, whose conditions are changed while it runs, and whose own clock is read in each.
#pragma once

#include <thread>

#include "bench/examined_job.hpp"
#include "bench/plan/readings.hpp"
#include "job/profile.hpp"
#include "system/placement.hpp"

namespace hostpace::bench {

/// One window of the job on idle and ample cores, from which its step can be saved.
struct Look {
  JobProfile profile;
  Reading reading;  ///< By the job's own clock, over the same time.

  /// Of its threads outside their waits, and of its loaders, in one step.
  [[nodiscard]] Seconds work() const;
};

/// It starts at once, and waits at its gate for its turn on the card. The host's last CPU is left to the benchmark.
class VisitedJob {
 public:
  /// Each step that `command` prints is so many `requests`.
  VisitedJob(const Host& host, const std::string& stem, const std::string& command, double requests);

  [[nodiscard]] double requests() const { return requests_; }

  [[nodiscard]] const ExaminedJob& process() const { return job_; }

  /// Opens the gate, and surveys the job as `wrap --save` does. This comes before all else.
  Look survey();
  /// With the kernels' time of the survey, which no CPU changes. Unset if the job's steps are no longer found.
  std::optional<Look> look_again(JobProfile surveyed);
  /// The job on idle and ample cores, and in the condition, one just after the other. Both begin on the same CPUs, and
  /// each pair on others. Whichever goes first finds them cold.
  std::pair<Reading, Reading> visit_pair(const Reading& condition, bool condition_first);

 private:
  struct Stay {
    Config config;
    Placement placement;
  };

  [[nodiscard]] Launch launch(const std::string& command) const;
  [[nodiscard]] Reading on_all_cores(const std::string& role) const;
  [[nodiscard]] Stay stay_for(const Reading& condition) const;
  /// Calls `deed` with the job's progress, once it has settled there.
  void settle(const Stay& stay, const std::function<void(ExaminedJob::Progress)>& deed);
  Reading visit(Reading reading, const Stay& stay);
  [[nodiscard]] Look look_at(JobProfile profile) const;
  /// Adds the rate and the time of at least so many steps.
  void time_rounds(Reading& reading, ExaminedJob::Progress first, Seconds least, int steps) const;

  [[nodiscard]] std::jthread moving_on() const;
  [[nodiscard]] std::jthread imitating(Link link);
  void confine_launching(const CpuSet& cpus) const;
  void signal_loaders(int signal) const;
  void use_up_batches() const;
  [[nodiscard]] Duration cpu_time() const;

  const Host& host_;
  double requests_;
  SharedTally tally_;
  SharedRecord record_;
  ExaminedJob job_;
  Duration give_up_at_{};
  JobObserver observer_{record_, job_.pid(), [this] { return job_.has_ended() || monotonic_now() > give_up_at_; }};
  pid_t rank_ = 0;
  std::set<pid_t> launching_;
  std::vector<pid_t> loaders_;
  int loops_ = 1;
  int round_ = 1;  ///< Of steps, after which its loaders have all come round.
  bool runs_ahead_ = false;
  std::vector<Cpu> cpus_{host_.cpus().begin(), host_.cpus().end() - 1};
};

}  // namespace hostpace::bench
