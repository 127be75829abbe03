#include "results/estimate.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <vector>

#include "input/ranges.hpp"

namespace hostpace {
namespace {

constexpr double upper_quantile = 0.975;

}  // namespace

double standard_error(std::span<const double> samples) {
  if (samples.size() < 2) return 0;
  return std::sqrt(boost::math::statistics::sample_variance(samples.begin(), samples.end()) /
                   static_cast<double>(samples.size()));
}

Estimate estimate_difference(std::span<const double> samples) {
  const double mean = boost::math::statistics::mean(samples.begin(), samples.end());
  if (samples.size() < 2) return {mean};
  const auto count = static_cast<double>(samples.size());
  const double half_width =
      standard_error(samples) * boost::math::quantile(boost::math::students_t{count - 1}, upper_quantile);
  return {mean, mean - half_width, mean + half_width};
}

Estimate estimate_mean(std::span<const double> samples) {
  Estimate estimate = estimate_difference(samples);
  if (estimate.has_interval()) estimate.low = std::max(estimate.low, 0.0);
  return estimate;
}

std::vector<Estimate> estimate_pairs(std::span<const std::pair<double, double>> pairs) {
  if (pairs.empty()) return {};
  // The standard error of a pair's mean, as a share of it.
  const auto error_of = [](const auto& pair) {
    return std::abs(pair.first - pair.second) / (pair.first + pair.second);
  };
  const auto count = static_cast<double>(pairs.size());
  const double pooled = std::sqrt(sum_of(pairs, [&](const auto& pair) { return std::pow(error_of(pair), 2); }) / count);
  const double factor = boost::math::quantile(boost::math::students_t{count}, upper_quantile);
  return mapped(pairs, [&](const auto& pair) {
    const Estimate own = estimate_mean(std::array{pair.first, pair.second});
    const double mean = own.value;
    const double half_width = std::min(mean * factor * std::max(pooled, error_of(pair)), own.half_width());
    return Estimate{mean, std::max(mean - half_width, 0.0), mean + half_width};
  });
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
