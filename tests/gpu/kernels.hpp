#pragma once

#include <cuda_runtime_api.h>

#include <chrono>

namespace hostpace::test {

inline constexpr int filled_words = 256;

/// Runs for `length`, and only then writes `value` to each of the words, with no fence of its own.
void fill_after(cudaStream_t stream, std::chrono::nanoseconds length, unsigned* words, unsigned value);
void fault_after(cudaStream_t stream, std::chrono::nanoseconds length);

}  // namespace hostpace::test
