// Trials that are whole runs of a command, each started under its cell's conditions.
#pragma once

#include "job/conditions.hpp"
#include "job/figure.hpp"
#include "job/job_trial.hpp"

namespace hostpace {

struct WholeRuns {
  JobStage& stage;
  /// Its command and its timeout are used.
  JobStart start;
  /// Compared in place of the steps.
  std::optional<FigurePattern> figure;
  bool lower_is_better = false;
  /// The calls in a step of the first run. Unset if it had no steps, and each run then counts as one.
  std::optional<double> calls_per_step;
  JobPlace place;
  std::function<void()> meanwhile = [] {};
  /// Its launches are so many that to record each would slow it.
  bool only_counts = false;

  /// Unset if the user interrupted. Throws if the run fails, or prints no figure.
  [[nodiscard]] std::optional<JobTrial> run(const Config& config, std::uint64_t seed) const;
};

/// Throws an InputError if the run printed none.
double figure_of(const JobRun& run, const FigurePattern& pattern);

}  // namespace hostpace
