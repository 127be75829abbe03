// A measured survey in, one screen of advice out. Pure.
#pragma once

#include <string>
#include <vector>

#include "commands/advise/surroundings.hpp"
#include "output/document.hpp"

namespace hostpace {

/// The verdict; what applies now, the largest effect first; what would apply in other conditions; then caveats.
std::vector<Finding> advice_on(const Result& result, const Surroundings& seen);

}  // namespace hostpace
