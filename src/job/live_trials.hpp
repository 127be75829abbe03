// Trials inside a running job: a cell's conditions are imposed, the job settles, and some whole steps are timed.
#pragma once

#include "job/conditions.hpp"
#include "job/profile.hpp"
#include "runner/trial.hpp"

namespace hostpace {

/// A trial, and the window from which its GPU figures follow once the kernels' time is known.
struct JobTrial {
  Trial trial;
  JobWindow window;
};

/// A window's rate, step lengths and CPU time.
Sample job_sample(const JobWindow& window);
/// Gives the cell these trials, with their share of GPU time and its losses.
void set_trials(CellResult& cell, std::span<const JobTrial> trials, const JobProfile& profile);

class LiveTrials {
 public:
  LiveTrials(JobStage& stage, JobRun& run, JobObserver& observer, const JobWindow& usual);

  /// Unset when the observer gave up. The job is as it was afterwards. A late trial may make do with one round of the
  /// loaders' batches.
  std::optional<JobTrial> run(const Config& config, Duration length, std::uint64_t seed, bool is_late);
  /// Whether a round of their batches is too long for a trial of the usual length, and so trials take more time.
  [[nodiscard]] bool has_slow_loaders() const;

 private:
  [[nodiscard]] bool shares_cores(const Config& config) const;
  [[nodiscard]] bool may_starve_loaders(const Config& config) const;
  bool empty_queues(Confinement& confinement);
  int steps_to_settle(const Config& config);
  bool settle(const Config& config);

  JobStage& stage_;
  JobRun& run_;
  JobObserver& observer_;
  const JobWindow& usual_;
  JobPlace place_;
  int cycle_;
  Duration step_{};
  double loader_cores_ = 0;
  bool queues_are_empty_;
  bool waits_for_loaders_;  ///< When it is left alone.
  bool was_starved_ = false;
  Duration neighbours_forgotten_at_{};  ///< By the adaptive wait.
};

}  // namespace hostpace
