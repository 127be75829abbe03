#include <cuda/std/chrono>

#include "tests/gpu/kernels.hpp"

namespace hostpace::test {
namespace {

__global__ void fill(long long length_ns, unsigned* words, unsigned value) {
  using Clock = cuda::std::chrono::system_clock;
  for (const auto end = Clock::now() + cuda::std::chrono::nanoseconds{length_ns}; Clock::now() < end;) {
  }
  if (words == nullptr) __trap();
  words[threadIdx.x] = value;
}

}  // namespace

void fill_after(cudaStream_t stream, std::chrono::nanoseconds length, unsigned* words, unsigned value) {
  fill<<<1, filled_words, 0, stream>>>(length.count(), words, value);
}

void fault_after(cudaStream_t stream, std::chrono::nanoseconds length) { fill_after(stream, length, nullptr, 0); }

}  // namespace hostpace::test
