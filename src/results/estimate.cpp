#include "results/estimate.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <vector>

#include "input/ranges.hpp"

namespace hostpace {

Estimate estimate_difference(std::span<const double> samples) {
  constexpr double upper_quantile = 0.975;
  const double mean = boost::math::statistics::mean(samples.begin(), samples.end());
  if (samples.size() < 2) return {mean};
  const auto count = static_cast<double>(samples.size());
  const double error = std::sqrt(boost::math::statistics::sample_variance(samples.begin(), samples.end()) / count);
  const double half_width = error * boost::math::quantile(boost::math::students_t{count - 1}, upper_quantile);
  return {mean, mean - half_width, mean + half_width};
}

Estimate estimate_mean(std::span<const double> samples) {
  Estimate estimate = estimate_difference(samples);
  if (estimate.has_interval()) estimate.low = std::max(estimate.low, 0.0);
  return estimate;
}

bool clearly_above(const Estimate& a, const Estimate& b, double least_share) {
  return a.value - b.value > std::max(std::hypot(a.half_width(), b.half_width()), a.value * least_share);
}

Estimate ratio(const Estimate& a, const Estimate& b) {
  const double value = a.value / b.value;
  if (!a.has_interval() || !b.has_interval()) return {value};
  const double half_width = std::hypot(a.half_width(), value * b.half_width()) / b.value;
  return {value, std::max(value - half_width, 0.0), value + half_width};
}

double geometric_mean(std::span<const double> values) {
  return std::exp(boost::math::statistics::mean(mapped(values, [](double value) { return std::log(value); })));
}

double quantile(std::span<const double> values, double share) {
  std::vector<double> ranked{values.begin(), values.end()};
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(ranked.size())));
  const auto nth = ranked.begin() + std::max<std::ptrdiff_t>(rank - 1, 0);
  std::ranges::nth_element(ranked, nth);
  return *nth;
}

}  // namespace hostpace
