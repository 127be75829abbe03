// How late this thread wakes from a sleep. It grows with the sleep's length, as cores idle more deeply.
#pragma once

#include <array>
#include <cstddef>

#include "wait/time.hpp"

namespace hostpace::wait {

// Below about 100 µs no deep idle state pays off, so all such sleeps behave alike. The third band ends with room to
// spare before 200 µs, which is for how long KVM keeps an idle guest's core awake.
inline constexpr Time first_band = 92us;
inline constexpr double band_ratio = 1.41;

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
  /// The longest sleep in which the core does not idle deeply, going by how late it wakes.
  [[nodiscard]] Time longest_warm() const;

  void record(Time distance, Time late);
  /// A sleep was not worth taking. Lowers the estimate a little, so that a bad spell is tested again one day.
  void record_declined(Time distance);

 private:
  static constexpr std::size_t bands = 10;
  static std::size_t band(Time distance);

  std::array<Estimate, bands> estimates_{};
};

}  // namespace hostpace::wait
