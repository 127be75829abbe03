// The arithmetic whose rate `probe` measures: independent chains of multiply-adds, which the host can repeat exactly.
#pragma once

#include <type_traits>

#include "kernels/pattern.hpp"

namespace hostpace::ceilings {

inline constexpr int chains = 8;
inline constexpr int unrolled_rounds = 32;
/// Threads this far apart start alike, so that the host has few results to work out.
inline constexpr unsigned distinct_threads = 32;
inline constexpr double triad_factor = 0.4;

/// Squaring with this addend is bounded and chaotic, and odd integers stay odd: neither forgets a step.
template <class Number>
constexpr Number chain_addend() {
  return std::is_integral_v<Number> ? static_cast<Number>(0x9e3779b6) : static_cast<Number>(-1.9);
}

/// Makes `turns * unrolled_rounds * chains` multiply-adds.
template <class Number>
HOSTPACE_BOTH Number run_chains(unsigned thread, int turns, Number addend) {
  Number x[chains];
  HOSTPACE_UNROLL
  for (int chain = 0; chain < chains; ++chain) {
    const unsigned odd = (thread % distinct_threads * chains + chain) * 2 + 3;
    x[chain] = static_cast<Number>(odd);
    if constexpr (!std::is_integral_v<Number>) x[chain] /= 512;
  }
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int turn = 0; turn < turns; ++turn) {
    HOSTPACE_UNROLL
    for (int step = 0; step < unrolled_rounds * chains; ++step) {
      Number& value = x[step % chains];
      if constexpr (std::is_integral_v<Number>) {
        value = value * x[(step + 1) % chains] + addend;
      } else {
        value = std::fma(value, value, addend);
      }
    }
  }
  Number sum = 0;
  HOSTPACE_UNROLL
  for (const Number value : x) sum += value;
  return sum;
}

}  // namespace hostpace::ceilings
