// The stream-fp64 workload: C[i] = f(A[i], B[i]), where f is a chosen number of multiply-adds.
#pragma once

#include "kernels/pattern.hpp"

namespace hostpace::stream_fp64 {

inline constexpr std::uint32_t elements = 3'000'000;
inline constexpr int bytes_per_element = 3 * sizeof(double);

HOSTPACE_BOTH constexpr Pattern a_values() { return fractions(1); }
/// From -1.75 to -1.5, where x * x + b stays bounded and is chaotic: one step too few changes the result.
HOSTPACE_BOTH constexpr Pattern b_values() { return {2, (1ULL << 50) - 1, 0xbff8ULL << 48}; }

HOSTPACE_BOTH inline double step(double x, double b) { return fma(x, x, b); }

HOSTPACE_BOTH inline double expected(std::uint64_t index, int arithmetic) {
  auto x = a_values().at<double>(index);
  const auto b = b_values().at<double>(index);
  for (int done = 0; done < arithmetic; ++done) x = step(x, b);
  return x;
}

/// A window that moves round arrays larger than the cache, so that every launch reads memory.
struct Window {
  std::uint32_t first_pair;
  std::uint32_t pairs;
  std::uint32_t pair_mask;  ///< The arrays' length in pairs, a power of two, less one.

  [[nodiscard]] HOSTPACE_BOTH std::uint32_t pair(std::uint32_t index) const { return (first_pair + index) & pair_mask; }
};

}  // namespace hostpace::stream_fp64
