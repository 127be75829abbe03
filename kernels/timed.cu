// One-thread kernels that watch the card's clock. Many run side by side on one card.
#include "kernels/timed.hpp"

namespace {

// Reading host memory takes a microsecond or two, so only long kernels look for a cancellation.
constexpr std::uint64_t cancel_check_ns = 10'000'000;

__device__ std::uint64_t clock_ns() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

/// Returns how long it really ran.
__device__ std::uint64_t run_for(std::uint64_t start, std::uint64_t length, const volatile int* cancel) {
  std::uint64_t next_check = cancel_check_ns;
  for (;;) {
    const std::uint64_t elapsed = clock_ns() - start;
    if (elapsed >= length) return elapsed;
    if (elapsed >= next_check) {
      if (*cancel != 0) return elapsed;
      next_check += cancel_check_ns;
    }
  }
}

}  // namespace

extern "C" __global__ void timed(hostpace::TimedShape shape, hostpace::TimedState* state, int counts,
                                 const volatile int* cancel) {
  const std::uint64_t start = clock_ns();
  const hostpace::TimedState before = *state;
  const std::uint64_t ran = run_for(start, hostpace::timed_length_ns(shape, before.launches), cancel);
  *state = {before.launches + 1, before.busy_ns + (counts != 0 ? ran : 0)};
}

/// Keeps a stream occupied without counting as work.
extern "C" __global__ void hold(std::uint64_t length_ns, const volatile int* cancel) {
  run_for(clock_ns(), length_ns, cancel);
}
