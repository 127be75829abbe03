// Telling real differences from noise.
#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <vector>

#include "results/estimate.hpp"

namespace hostpace {
namespace {

constexpr double false_share = 0.05;
// The fewest that `run` takes by default.
constexpr std::size_t assumed_trials = 3;

struct Spread {
  double freedom;
  double variance;  ///< Of the mean.
};

Spread spread_of(const Estimate& estimate, std::size_t trials) {
  const auto freedom = static_cast<double>((trials < 2 ? assumed_trials : trials) - 1);
  const double error =
      estimate.half_width() / boost::math::quantile(boost::math::students_t{freedom}, 1 - false_share / 2);
  return {freedom, error * error};
}

}  // namespace

double chance_of_difference(const Estimate& a, std::size_t a_trials, const Estimate& b, std::size_t b_trials) {
  const Spread first = spread_of(a, a_trials);
  const Spread second = spread_of(b, b_trials);
  const double variance = first.variance + second.variance;
  const double score = std::abs(a.value - b.value) / std::sqrt(variance);
  if (a.value == b.value || std::isinf(variance)) return 1;
  if (std::isinf(score)) return 0;
  // Welch's degrees of freedom fall to 2 with three trials each, where even a halved speed is often missed.
  const double freedom = 2 * std::min(first.freedom, second.freedom);
  return 2 * boost::math::cdf(boost::math::complement(boost::math::students_t{freedom}, score));
}

double discovery_threshold(std::span<const double> chances) {
  std::vector<double> ranked{chances.begin(), chances.end()};
  std::ranges::sort(ranked);
  for (std::size_t rank = ranked.size(); rank > 0; --rank) {
    if (ranked[rank - 1] <= false_share * static_cast<double>(rank) / static_cast<double>(ranked.size()))
      return ranked[rank - 1];
  }
  return -1;
}

}  // namespace hostpace
