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
/// Every premise is added to them.
std::vector<Finding> leading_findings(std::span<const Finding> findings);

/// Over all the sweeps. Unset if no cell has figures to rest on.
std::optional<Finding> verdict_of(std::span<const Comparable> sweeps, std::optional<double> quota);

/// The best wait of each situation. They are details, as views have them in a table.
std::vector<Finding> situation_findings(const Comparable& sweep);

/// For each axis that changes the conditions of a step and not its work: its largest effect.
std::vector<Finding> effect_findings(const Comparable& sweep);

/// Other programs took more of the cell's CPUs than /proc errs by.
bool disturbed(const CellResult& cell);
bool was_throttled(const CellResult& cell);
/// Its workers slept in a fair share of their steps.
bool slept(const CellResult& cell);
/// Blocking was asked for, and the workers spun all the same.
bool never_slept(const CellResult& cell);

/// What a reader must know before trusting the figures: failures, disturbances, and what their sources cannot show.
std::vector<Finding> caveats_of(const Result& result);

}  // namespace hostpace
