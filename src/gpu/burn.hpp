// Using a set amount of CPU time.
#pragma once

#include <algorithm>
#include <chrono>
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

}  // namespace hostpace
