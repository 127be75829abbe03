// Random data that the card and the host can each work out from an index, so that checks need no copy of the input.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/timed.hpp"

#ifdef __CUDACC__
#define HOSTPACE_UNROLL _Pragma("unroll")
#else
#define HOSTPACE_UNROLL
#endif

namespace hostpace {

inline constexpr unsigned block_threads = 256;

/// 64-bit words whose `random` bits vary, and whose `set` bits are all one.
struct Pattern {
  std::uint64_t seed;
  std::uint64_t random = ~0ULL;
  std::uint64_t set = 0;

  [[nodiscard]] HOSTPACE_BOTH std::uint64_t word(std::uint64_t index) const {
    constexpr std::uint64_t odd = 0xd6e8feb86659fd93ULL;
    std::uint64_t bits = (index + (seed << 40)) * odd;
    bits = (bits ^ (bits >> 32)) * odd;
    return ((bits ^ (bits >> 32)) & random) | set;
  }

  /// The same words, read as an array of something no wider.
  template <class Element>
  [[nodiscard]] HOSTPACE_BOTH Element at(std::uint64_t index) const {
    constexpr std::uint64_t per_word = sizeof(std::uint64_t) / sizeof(Element);
    const std::uint64_t bits = word(index / per_word) >> (index % per_word * sizeof(Element) * 8);
    Element element;
    memcpy(&element, &bits, sizeof element);
    return element;
  }
};

/// Doubles from 0.5 to 1.
HOSTPACE_BOTH constexpr Pattern fractions(std::uint64_t seed) { return {seed, (1ULL << 52) - 1, 0x3feULL << 52}; }

}  // namespace hostpace
