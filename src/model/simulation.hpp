// Follows threads through the scheduler's turns, one event at a time. The same scene always gives the same answer.
#pragma once

#include "model/pace.hpp"
#include "model/script.hpp"

namespace hostpace {

/// The mean pace of the GPUs' threads. Their wait is one of CUDA's or the adaptive one, and not `automatic`.
Pace simulated_pace(const Config& config, const StepShape& step, Scene scene, const HostCosts& costs);

}  // namespace hostpace
