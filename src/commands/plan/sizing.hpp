// What to buy: findings that come from asking the model about boxes near to the one that was planned.
#pragma once

#include <optional>
#include <vector>

#include "commands/plan/plan.hpp"
#include "commands/plan/upgrades.hpp"
#include "findings/comparable.hpp"
#include "output/document.hpp"

namespace hostpace {

/// For a few of a sweep's situations: the cores and link that it needs, what limits it, and what more would buy.
std::vector<Finding> sizing_findings(const Comparable& sweep, const Plan& plan);

/// The cores that each wait needs in each situation. It has no rows if there is only one, which the findings cover.
Section sizing_table(const CellGroup& cells, const Plan& plan);

/// Which slots to fill first, unless it makes no difference.
std::optional<Finding> slot_finding(const Topology& topology, const Routes& routes);

/// For a table: the cores, or the quota, and each card's link that keep most of the speed that ample ones give.
std::string needs_text(const Plan& plan, const CellResult& cell);

}  // namespace hostpace
