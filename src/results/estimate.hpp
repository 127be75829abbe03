// Figures with intervals, and telling two of them apart.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace hostpace {

/// A 95% interval over trials, or a model's stated error. One trial gives no interval: both ends are infinite.
struct Estimate {
  double value = 0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool has_interval() const { return std::isfinite(low) && std::isfinite(high); }
  [[nodiscard]] double half_width() const { return std::max(high - value, value - low); }
  bool operator==(const Estimate&) const = default;
};

/// Of their mean. Zero for fewer than two samples.
double standard_error(std::span<const double> samples);

/// The mean of at least one sample of something that cannot be negative, with Student's interval.
Estimate estimate_mean(std::span<const double> samples);
/// The same for something that can be.
Estimate estimate_difference(std::span<const double> samples);

/// The means of pairs of positive samples. A pair alone may give an interval too wide to tell even a halving, so it is
/// narrowed to what the relative spread of all the pairs gives, or its own if that is larger.
std::vector<Estimate> estimate_pairs(std::span<const std::pair<double, double>> pairs);

/// Whether `a` is above `b` by more than their combined intervals, and by more than `least_share` of itself.
bool clearly_above(const Estimate& a, const Estimate& b, double least_share);

/// `a` over `b`, with their relative intervals combined.
Estimate ratio(const Estimate& a, const Estimate& b);

double geometric_mean(std::span<const double> values);
/// The least value that at least `share` of them do not exceed.
double quantile(std::span<const double> values, double share);

/// The two-sided p-value of a t-test on two means with 95% intervals: Student's, when the counts are equal.
/// A count under 2 is taken for unknown.
double chance_of_difference(const Estimate& a, std::size_t a_trials, const Estimate& b, std::size_t b_trials);

/// Among many figures, some will part by chance.
/// Benjamini and Hochberg's cut at 5%: the p-values up to this one are real. Negative if none is.
double discovery_threshold(std::span<const double> chances);

}  // namespace hostpace
