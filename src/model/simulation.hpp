// Follows threads through the scheduler's turns, one event at a time. The same scene always gives the same answer.
#pragma once

#include <vector>

#include "model/core_sharing.hpp"

namespace hostpace {

/// A core with more load than this takes too long to follow.
inline constexpr int most_simulated_load = 16;

/// Who shares some cores. The GPUs' threads start dealt over them, and move to an idle one unless they are pinned.
struct Scene {
  int gpus = 1;
  /// For each core, the busy threads that stay on it.
  std::vector<int> load;
};

/// The mean pace of the GPUs' threads. Their wait is one of CUDA's or the adaptive one, and not `automatic`.
Pace simulated_pace(const Config& config, const StepShape& step, const Scene& scene, const HostCosts& costs);

}  // namespace hostpace
