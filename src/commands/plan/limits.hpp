// What holds a planned cell back, down to the part of the box.
#pragma once

#include <string>

#include "commands/plan/plan.hpp"

namespace hostpace {

/// The link, shared between cards, that holds back a cell whose limit is its copies or its exchanges. It is one of the
/// plan's. Null for other limits, and where the cards' own links or the latency matter more.
const SharedLink* bottleneck_of(const Plan& plan, const CellResult& cell);

/// "the uplink of Chipset"
std::string bottleneck_text(const SharedLink& link);

/// For a table: "peers (memory)".
std::string limit_name(const Plan& plan, const CellResult& cell);

/// Follows a cause's text: ", held back by the uplink of Chipset". Empty without a bottleneck.
std::string held_back_text(const Plan& plan, const CellResult& cell);

/// The limit, what lies behind it, and how much of the GPUs' time it takes.
std::string limit_text(const Plan& plan, const CellResult& cell);

}  // namespace hostpace
