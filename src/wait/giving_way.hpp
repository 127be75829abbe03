// How long a thread whose wait is over may hold back, so that another waiter on its core can finish its host work.
// Pure.
//
// Waiters that work at the same time also wait at the same time, and then their core goes unused or to others. Out of
// phase, one's kernels run during another's work. So holding back is paid for with the time in which they were all seen
// to wait. On a core that they keep busy, there is none.
//
// No delay parts waiters that are tied to each other, and each one loses. At a barrier the other never finishes, and
// after an all-reduce it has always only just begun. So a delay has worked only if neither was so.
#pragma once

#include <cstdint>

#include "wait/time.hpp"

namespace hostpace::wait {

/// The threads of a job that have long host work, and wait on one core.
struct Fellows {
  /// How many do so now. It may be too high, by a number that seldom changes.
  int waiting = 1;
  /// Changes when one has come or moved on, and differs between cores.
  std::uint64_t lineup = 0;
};

class GivingWay {
 public:
  /// The thread has used this much CPU time so far, and spent `between` outside its waits since the last call.
  void record_work(Time cpu_time, Time between);
  /// One that mostly sleeps between its waits, as a server does, has no work to be let finish.
  [[nodiscard]] bool is_fellow(Time slice) const;

  void record_sleep(Time length, Fellows fellows);
  /// Call once, when a wait is over. `host` is the host's time that usually follows it.
  [[nodiscard]] Time longest_delay(Time host, Fellows fellows);
  void record_delay(Time delay, bool other_finished);

 private:
  void follow(std::uint64_t lineup);

  Time cpu_time_{};
  Time worked_{};
  Time between_{};
  std::uint64_t lineup_ = 0;
  int steps_in_lineup_ = 0;
  double most_waiting_ = 0;
  Time credit_{};
  /// Slept since they all waited, up to the latest sleep.
  Time beside_work_{};
  Time latest_sleep_{};
  /// How many more delays may fail, before they are tried ever more seldom.
  int trust_ = 0;
  unsigned chances_without_trust_ = 0;
  bool ended_together_ = false;
  bool other_finished_ = false;  ///< During the last delay.
};

}  // namespace hostpace::wait
