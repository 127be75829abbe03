// One trial of the user's job, and a cell's figures from such trials.
#pragma once

#include "job/profile.hpp"
#include "runner/trial.hpp"

namespace hostpace {

/// A trial, and the window from which its GPU figures follow once the kernels' time is known.
struct JobTrial {
  Trial trial;
  JobWindow window;
  /// It has too few steps for their tail, and too few of /proc's ticks to tell who else used its CPUs.
  bool is_brief = false;
};

/// A window's rate, step lengths and CPU time.
Sample job_sample(const JobWindow& window);
/// Gives the cell these trials, with their share of GPU time and its losses.
void set_trials(CellResult& cell, std::span<const JobTrial> trials, const JobProfile& profile);

}  // namespace hostpace
