#pragma once

#include <vector>

#include "results/result.hpp"

namespace hostpace {

/// What a reader must know before trusting the figures: failures, disturbances, and what their sources cannot show.
std::vector<Finding> caveats_of(const Result& result);

}  // namespace hostpace
