#pragma once

#include <boost/core/noncopyable.hpp>
#include <chrono>

#include "input/units.hpp"

namespace hostpace {

/// A bar with the time left, on standard error, if that is a terminal. It is erased when destroyed.
class ProgressBar : boost::noncopyable {
 public:
  explicit ProgressBar(Seconds left);
  ~ProgressBar();

  /// A new estimate of the time left.
  void expect(Seconds left);
  /// Redraws, if it is time to.
  void tick();

 private:
  using Moment = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

  bool shown_;
  Moment start_ = std::chrono::steady_clock::now();
  Moment end_;
  Moment next_draw_;
};

}  // namespace hostpace
