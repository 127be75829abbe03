// How much help a thread's wake-ups get. Pure.
//
// A nudge costs CPU time, and is wasted on a thread that has used up its share of the core. It may still be faster for
// that thread, but only by taking turns from the waiters beside it. So prompt nudges are rationed by their number, not
// by speed.
#pragma once

#include "wait/yielding.hpp"

namespace hostpace::wait {

enum class Nudging {
  none,
  prompt,   ///< As soon as a wake-up is seen to have failed.
  patient,  ///< Each time that others have had the core for as long as the thread runs.
};

/// What is done so that a thread gets the core when it wakes.
struct Help {
  Nudging nudging = Nudging::none;
  bool short_slice = false;
};

class NudgeRation {
 public:
  [[nodiscard]] bool spent() const { return left_ <= 0; }
  /// Whether more than a few of the latest helped sleeps took a nudge.
  [[nodiscard]] bool are_frequent() const { return nudged_share_ > frequent_from; }
  /// A sleep took this many prompt nudges, for a thread that then runs for `run`.
  void record_sleep(int nudges, Time run, Time wake_cost);
  void record_step(const Step& step);

 private:
  static constexpr double first_ration = 20;
  static constexpr double frequent_from = 0.05;

  double left_ = first_ration;
  double nudged_share_ = 0;
};

}  // namespace hostpace::wait
