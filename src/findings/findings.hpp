// Results in, findings out. Pure.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "findings/comparable.hpp"
#include "results/result.hpp"

namespace hostpace {

/// The verdict first, then each situation, then what the other axes do, then what limits the figures.
std::vector<Finding> findings_of(const Result& result);

inline constexpr std::size_t most_findings_shown = 6;
/// What a view shows unless asked for all: the verdict, and the weightiest few of the rest, in their own order.
std::vector<Finding> leading_findings(std::span<const Finding> findings);

/// Over all the sweeps. Unset if no cell has figures to rest on.
std::optional<Finding> verdict_of(std::span<const Comparable> sweeps, std::optional<double> quota);

/// The best wait of each situation. They are details, as views have them in a table.
std::vector<Finding> situation_findings(const Comparable& sweep);

/// For each axis that changes the conditions of a step and not its work: its largest effect.
std::vector<Finding> effect_findings(const Comparable& sweep);

}  // namespace hostpace
