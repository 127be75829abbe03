// How a cell's workers, loaders and load settle on its cores and links.
#pragma once

#include "model/planner.hpp"

namespace hostpace {

/// Of a cell with one length of kernel, and a wait that is not `automatic`.
Prediction predict_steady(const Config& config, const Box& box, const HostCosts& costs);

}  // namespace hostpace
