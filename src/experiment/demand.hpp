// What each workload asks of a card. `probe` places it on a measured roofline, and `compare` on a predicted one.
#pragma once

#include <cstdint>

#include "input/named.hpp"

namespace hostpace {

/// What can limit a kernel: one kind of arithmetic, or memory.
HOSTPACE_NAMED_ENUM(Resource, fp32, fp64, int32, tf32, fp16, bf16, fp8, memory)

/// Any but memory. Throws an InputError.
Resource parse_arithmetic(std::string_view text);

/// A multiply-add is two operations. Bytes are those read from memory plus those written to it.
struct Demand {
  Resource arithmetic = Resource::fp32;
  double operations = 0;
  double bytes = 0;
};

inline constexpr int usual_items = 13;
inline constexpr int matrix_size = 8192;

Demand stream_demand(int arithmetic);
Demand ntt_demand(double transforms);
Demand permutations_demand(int items);
/// Each matrix crosses the memory bus once.
Demand sgemm_demand();

}  // namespace hostpace
