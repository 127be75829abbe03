// How long each timed kernel runs. The card works this out itself, so that a graph's kernels vary too.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define HOSTPACE_BOTH __host__ __device__
#else
#define HOSTPACE_BOTH
#endif

namespace hostpace {

struct TimedShape {
  std::uint64_t length_ns;
  std::uint64_t other_length_ns;  ///< Zero when there is only one length.
  std::uint64_t launches_per_turn;
  std::uint64_t seed;
  float jitter;
};

/// One stream's tally, in the card's memory.
struct TimedState {
  std::uint64_t launches;
  std::uint64_t busy_ns;  ///< Of the launches that were marked as counting.
};

HOSTPACE_BOTH inline std::uint64_t timed_length_ns(const TimedShape& shape, std::uint64_t launch) {
  const bool other = shape.other_length_ns != 0 && launch / shape.launches_per_turn % 2 == 1;
  const std::uint64_t length = other ? shape.other_length_ns : shape.length_ns;
  // SplitMix64, whose top 24 bits make a float in [-1, 1).
  std::uint64_t bits = shape.seed + launch * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  const float spread = static_cast<float>(bits >> 40) / (1 << 23) - 1;
  const auto change = static_cast<std::int64_t>(static_cast<float>(length) * shape.jitter * spread);
  return change < -static_cast<std::int64_t>(length) ? 0 : length + change;
}

}  // namespace hostpace
