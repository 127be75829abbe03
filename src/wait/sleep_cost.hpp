// How much longer the code after one call site takes if the wait has slept, on a core that nobody else wants. Pure.
//
// Any sleep slows the code after it, by an amount that no forecast of the wait's end can save. So now and then one
// wait does the opposite of the others, and the host's time after it is compared with that before and after.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

class SleepCost {
 public:
  /// Whether a wait that is to last this long should poll where it would sleep.
  [[nodiscard]] bool prefers_polling(Time wait, double allowance);
  /// Whether it takes much of the time that a step may lose.
  [[nodiscard]] bool is_felt(Time budget) const;

  /// The host's time after a wait that slept, or that polled instead.
  void record(Time host_time, bool slept);

 private:
  void add_difference(Time difference);

  Time estimate_{};
  Time spread_{};  ///< Of the differences.
  Time last_host_time_{};
  int differences_ = 0;
  int since_trial_ = 0;
  bool last_slept_ = true;
};

}  // namespace hostpace::wait
