// Trials inside a running job: a cell's conditions are imposed, the job settles, and some whole steps are timed.
#pragma once

#include "job/conditions.hpp"
#include "job/job_trial.hpp"

namespace hostpace {

class LiveTrials {
 public:
  enum class Lengths {
    full,
    /// But for a few. A host's speed wanders within seconds, so many brief trials tell more than a few long.
    brief,
  };
  LiveTrials(JobStage& stage, JobRun& run, JobObserver& observer, const JobWindow& usual, Lengths lengths);

  /// `cell` tells the cells apart. Unset when the observer gave up. The job is as it was afterwards.
  std::optional<JobTrial> run(std::size_t cell, const Config& config, Duration length, std::uint64_t seed);

 private:
  /// What a cell's trials so far have shown.
  struct Visits {
    int count = 0;
    bool loaders_rested = false;  ///< In the last.
  };

  [[nodiscard]] bool has_slow_loaders() const;
  [[nodiscard]] bool shares_cores(const Config& config) const;
  [[nodiscard]] bool may_starve_loaders(const Config& config) const;
  [[nodiscard]] bool may_be_brief(const Visits& visits) const;
  bool empty_queues(Confinement& confinement);
  bool use_up_batches(const Config& config);
  int steps_to_settle(const Config& config, const Visits& visits);
  [[nodiscard]] Duration time_to_settle(const Config& config, const Visits& visits) const;
  bool settle(const Config& config, const Visits& visits);
  [[nodiscard]] Duration full_length(const Config& config, Duration asked) const;
  [[nodiscard]] Duration brief_length(const Config& config, Duration settling) const;

  JobStage& stage_;
  JobRun& run_;
  JobObserver& observer_;
  const JobWindow& usual_;
  Lengths lengths_;
  JobPlace place_;
  int cycle_;
  Duration step_{};
  Duration longest_step_{};
  double loader_cores_ = 0;
  bool queues_are_empty_;
  bool waits_for_loaders_;  ///< When it is left alone.
  bool was_starved_ = false;
  bool loaders_got_ahead_ = false;  ///< In the last trial.
  std::map<std::size_t, Visits> visits_;
};

}  // namespace hostpace
