// Follows threads through the scheduler's turns, one event at a time. The same scene always gives the same answer.
#pragma once

#include "model/pace.hpp"
#include "model/turns.hpp"

namespace hostpace {

/// Who shares some cores. The GPUs' threads start dealt over them, and then the load, which stays where it is.
struct Scene {
  int gpus = 1;
  int cores = 1;
  int load = 0;
  auto operator<=>(const Scene&) const = default;
};

/// The mean pace of the GPUs' threads. Their wait is one of CUDA's or the adaptive one, and not `automatic`.
Pace simulated_pace(const Config& config, const StepShape& step, Scene scene, const HostCosts& costs);

}  // namespace hostpace
