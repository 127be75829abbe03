// A count that may be relative, so that an experiment sizes itself: "4", "cpus", "2*cores", "gpus/2",
// "gpus*2+1", "cpus up to 8".
#pragma once

#include "experiment/axes.hpp"

namespace hostpace {

/// A relative count is rounded up. One past the axis's limit is an InputError.
AxisValue parse_relative_count(std::string_view text, int Config::* member, int least, int most,
                               std::span<const std::string> relative_to);

}  // namespace hostpace
