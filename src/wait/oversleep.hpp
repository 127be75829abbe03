// How late this thread wakes from a sleep. It grows with the sleep's length, as cores idle more deeply.
#pragma once

#include <array>
#include <cstddef>

#include "wait/time.hpp"

namespace hostpace::wait {

// KVM keeps an idle guest's core awake for 200 µs, and the deep idle states of most processors need longer to pay off.
// Late wake-ups are too faint a sign of deep idle to learn this from.
inline constexpr Time longest_warm_sleep = 200us;
inline constexpr int most_parts_in_sleep = 5;

class Oversleep {
 public:
  struct Estimate {
    Time low = 6us;      ///< The 15th percentile, which leaves out waiting behind another thread.
    Time typical = 6us;  ///< The median.
    Time high = 10us;    ///< The 90th percentile.
    int samples = 0;
  };

  /// For a sleep that aims `distance` ahead.
  [[nodiscard]] const Estimate& at(Time distance) const { return estimates_[band(distance)]; }
  /// What one sleep costs in CPU time. The lateness of a short sleep is that same trip through the kernel.
  [[nodiscard]] Time wake_cost() const { return estimates_[0].low; }

  void record(Time distance, Time late);
  /// A sleep was not worth taking. Lowers the estimate a little, so that a bad spell is tested again one day.
  void record_declined(Time distance);

 private:
  static constexpr std::size_t bands = 10;
  static std::size_t band(Time distance);

  std::array<Estimate, bands> estimates_{};
};

}  // namespace hostpace::wait
