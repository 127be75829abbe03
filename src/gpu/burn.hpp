// Spending a set amount of time, on a CPU or asleep.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "input/units.hpp"

namespace hostpace {

using Clock = std::chrono::steady_clock;

/// Keeps the thread busy for `work` of its own CPU time, or until `stop()`.
///
/// It adds up the small gaps between readings of the clock, and leaves out large ones, in which something else ran.
/// Asking the kernel for the thread's CPU time would also make it reconsider who should run.
template <class Stop>
void burn(Duration work, Stop stop) {
  constexpr Duration longest_own_gap = 2us;
  if (work <= Duration{}) return;
  for (auto last = Clock::now(); work > Duration{} && !stop();) {
    const auto now = Clock::now();
    work -= std::min<Duration>(now - std::exchange(last, now), longest_own_gap);
  }
}

inline void burn(Duration work) {
  burn(work, [] { return false; });
}

/// How soon a sleeping thread notices that it is to stop.
inline constexpr Duration longest_sleep = 100ms;

template <class Stop>
void sleep_for(Duration time, Stop stop) {
  if (time <= Duration{}) return;
  for (const auto end = Clock::now() + time; Clock::now() < end && !stop();)
    std::this_thread::sleep_until(std::min(end, Clock::now() + longest_sleep));
}

}  // namespace hostpace
