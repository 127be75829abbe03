#pragma once

#include <chrono>
#include <ctime>

namespace hostpace::wait {

using namespace std::chrono_literals;

/// A length of time, or a reading of the monotonic clock. Fractional, as the policy scales it freely.
using Time = std::chrono::duration<double, std::nano>;

/// std::chrono's clocks live in libstdc++, which this library does without.
inline std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

inline Time now() { return read_clock(CLOCK_MONOTONIC); }

inline timespec to_timespec(Time time) {
  const auto whole = std::chrono::duration_cast<std::chrono::nanoseconds>(time);
  return {.tv_sec = static_cast<time_t>(whole / 1s), .tv_nsec = static_cast<long>((whole % 1s).count())};
}

/// Tells the core that this is a polling loop, which spares its SMT sibling.
inline void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace hostpace::wait
