#include "runner/histogram.hpp"

#include <algorithm>
#include <numeric>

namespace hostpace {

Histogram& Histogram::operator+=(const Histogram& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus{});
  return *this;
}

Microseconds Histogram::quantile(double share) const {
  double left = share * std::accumulate(counts_.begin(), counts_.end(), 0.0);
  std::uint32_t index = 0;
  while (index + 1 < counts_.size() && (left -= counts_[index]) > 0) ++index;
  const std::uint32_t middle = (index + first_index) << dropped_bits | 1U << (dropped_bits - 1);
  return std::chrono::duration<float, std::nano>{std::bit_cast<float>(middle)};
}

}  // namespace hostpace
