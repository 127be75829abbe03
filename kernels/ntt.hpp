// The ntt workload: negacyclic number-theoretic transforms of 4096 words, as in lattice cryptography.
// A block does one transform in three passes. In each, a thread takes 16 values through four stages in registers.
#pragma once

#include "kernels/pattern.hpp"

namespace hostpace::ntt {

/// 119 * 2^23 + 1. Below 2^30, so values may grow to four times it between reductions.
inline constexpr std::uint32_t prime = 998'244'353;
inline constexpr unsigned stages = 12;
inline constexpr unsigned length = 1U << stages;
inline constexpr unsigned radix = 16;
inline constexpr unsigned butterflies = length / 2 * stages;
static_assert(length == radix * block_threads);

HOSTPACE_BOTH constexpr Pattern inputs() { return {3, 0x1fffffff1fffffffULL}; }

/// A root of unity, with Shoup's quotient, floor(root * 2^32 / prime), which spares a division.
struct Twiddle {
  std::uint32_t root, quotient;
};
struct alignas(16) TwiddlePair {
  Twiddle at[2];
};
/// For one thread's pass, as a binary tree from index 1: stage s uses indices 2^s to 2^(s+1) - 1.
struct Tree {
  TwiddlePair pairs[radix / 2];
};
/// The trees of a pass, interleaved so that neighbouring threads read neighbouring words.
template <unsigned Count>
struct Trees {
  TwiddlePair pairs[radix / 2][Count];

  [[nodiscard]] HOSTPACE_BOTH Tree operator[](unsigned index) const {
    Tree tree;
    HOSTPACE_UNROLL
    for (unsigned pair = 0; pair < radix / 2; ++pair) tree.pairs[pair] = pairs[pair][index];
    return tree;
  }
};
struct LaterTwiddles {
  Trees<radix> second;
  Trees<block_threads> third;
};

struct alignas(16) Quad {
  std::uint32_t at[4];
};

/// Where a value waits between passes. The gaps spread each pass's accesses over the banks of shared memory.
HOSTPACE_BOTH constexpr unsigned padded(unsigned index) {
  return index + index / radix * 4 + index / block_threads * 16;
}
struct Exchange {
  Quad quads[padded(length) / 4];

  HOSTPACE_BOTH std::uint32_t& operator[](unsigned place) { return reinterpret_cast<std::uint32_t*>(quads)[place]; }
};

HOSTPACE_BOTH inline std::uint32_t reduced(std::uint32_t value, std::uint32_t bound) {
  const std::uint32_t less = value - bound;
  return less < value ? less : value;
}

HOSTPACE_BOTH inline std::uint32_t high_product(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
#endif
}

/// Harvey's butterfly: inputs and outputs are below four times the prime.
HOSTPACE_BOTH inline void butterfly(std::uint32_t& x, std::uint32_t& y, Twiddle twiddle) {
  const std::uint32_t kept = reduced(x, 2 * prime);
  const std::uint32_t product = y * twiddle.root - high_product(y, twiddle.quotient) * prime;
  x = kept + product;
  y = kept - product + 2 * prime;
}

HOSTPACE_BOTH inline void four_stages(std::uint32_t (&values)[radix], const Tree& tree) {
  HOSTPACE_UNROLL
  for (unsigned stage = 0; stage < 4; ++stage) {
    const unsigned gap = radix / 2 >> stage;
    HOSTPACE_UNROLL
    for (unsigned index = 0; index < radix / 2; ++index) {
      const unsigned node = (1U << stage) + index / gap;
      const unsigned low = index / gap * 2 * gap + index % gap;
      butterfly(values[low], values[low + gap], tree.pairs[node / 2].at[node % 2]);
    }
  }
}

HOSTPACE_BOTH inline void first_pass(unsigned thread, const std::uint32_t* input, const Tree& tree,
                                     Exchange& exchange) {
  std::uint32_t values[radix];
  HOSTPACE_UNROLL
  for (unsigned index = 0; index < radix; ++index) values[index] = input[thread + index * block_threads];
  four_stages(values, tree);
  HOSTPACE_UNROLL
  for (unsigned index = 0; index < radix; ++index)
    exchange[padded(thread) + padded(index * block_threads)] = values[index];
}

/// What it writes is read in the third pass by the same 16 threads alone.
HOSTPACE_BOTH inline void second_pass(unsigned thread, const LaterTwiddles& twiddles, Exchange& exchange) {
  const unsigned first = padded(thread / radix * block_threads) + thread % radix;
  std::uint32_t values[radix];
  HOSTPACE_UNROLL
  for (unsigned index = 0; index < radix; ++index) values[index] = exchange[first + padded(index * radix)];
  four_stages(values, twiddles.second[thread / radix]);
  HOSTPACE_UNROLL
  for (unsigned index = 0; index < radix; ++index) exchange[first + padded(index * radix)] = values[index];
}

/// Outputs are stored in the order that coalesces; a convolution does not mind which.
HOSTPACE_BOTH inline void third_pass(unsigned thread, const LaterTwiddles& twiddles, const Exchange& exchange,
                                     Quad* output) {
  std::uint32_t values[radix];
  HOSTPACE_UNROLL
  for (unsigned quad = 0; quad < radix / 4; ++quad) {
    const Quad held = exchange.quads[padded(thread * radix) / 4 + quad];
    HOSTPACE_UNROLL
    for (unsigned index = 0; index < 4; ++index) values[quad * 4 + index] = held.at[index];
  }
  four_stages(values, twiddles.third[thread]);
  HOSTPACE_UNROLL
  for (unsigned quad = 0; quad < radix / 4; ++quad) {
    Quad done;
    HOSTPACE_UNROLL
    for (unsigned index = 0; index < 4; ++index)
      done.at[index] = reduced(reduced(values[quad * 4 + index], 2 * prime), prime);
    output[quad * block_threads + thread] = done;
  }
}

/// The roots cancel in the sum of a transform's outputs, which leaves `length` times its first input.
HOSTPACE_BOTH inline bool sum_is_right(std::uint64_t sum, std::uint64_t transform) {
  return sum % prime == std::uint64_t{inputs().at<std::uint32_t>(transform * length)} * length % prime;
}

}  // namespace hostpace::ntt
