// Telling real differences from noise when there are many figures, some of which will part by chance.
#pragma once

#include <cstddef>
#include <span>

#include "results/estimate.hpp"

namespace hostpace {

/// The two-sided p-value of a t-test on two means with 95% intervals: Student's, when the counts are equal.
/// A count under 2 is taken for unknown.
double chance_of_difference(const Estimate& a, std::size_t a_trials, const Estimate& b, std::size_t b_trials);

/// Benjamini and Hochberg's cut at 5%: the p-values up to this one are real. Negative if none is.
double discovery_threshold(std::span<const double> chances);

}  // namespace hostpace
