// What to change next about a box or its job, and what that buys.
#pragma once

#include <string>

#include "commands/plan/plan.hpp"

namespace hostpace {

/// What counts as enough of the speed that ample cores or lanes would give.
inline constexpr double most_speed = 0.95;

struct Upgrade {
  std::string what;  ///< "4 more cores"
  std::string gain;  ///< "32% more"
};
/// What would best relieve a cell's limit, or the cores that it lacks if those buy more. If that buys little, as when
/// another limit is close behind, the best of all.
Upgrade next_upgrade(const Plan& plan, const CellResult& cell);

/// What more cores and lanes buy, what else relieves the limit, and the next upgrade.
std::string upgrade_text(const Plan& plan, const CellResult& cell);

}  // namespace hostpace
