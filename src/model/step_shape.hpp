// From a cell's axes to the times that make up one worker's step.
#pragma once

#include "experiment/config.hpp"
#include "model/turns.hpp"

namespace hostpace {

/// `link_time` is what its copies spend on the links; `slowdown` stretches its CPU time, for a busy SMT sibling.
/// With one thread for all GPUs, this is that thread's round of them all.
StepShape step_shape(const Config& config, Micros link_time, double slowdown, const HostCosts& costs);

}  // namespace hostpace
