// How long a thread that hardly waits may simply spin. Pure.
//
// Such a thread has little to save, and beside real work one yield could cost it more. The time between its waits may
// also have been spent asleep, as in a pool, so spinning is paid for out of its own CPU time.
#pragma once

#include <algorithm>
#include <utility>

#include "wait/yielding.hpp"

namespace hostpace::wait {

inline constexpr double negligible_share = 0.02;

class FreeSpin {
 public:
  /// `read` gives the thread's CPU time so far. It is seldom called, as on a shared core that can end the thread's
  /// turn.
  template <class Read>
  Time length(Read read) {
    if (left_ < stall_length / 2) {
      const Time before = std::exchange(cpu_time_, read());
      // The clock starts again in the child of a fork.
      left_ = std::min(left_ + std::max(cpu_time_ - before, Time{}) * negligible_share, stall_length);
    }
    return left_;
  }

  void spend(Time time) { left_ -= time; }

 private:
  Time left_{};
  Time cpu_time_{};
};

}  // namespace hostpace::wait
