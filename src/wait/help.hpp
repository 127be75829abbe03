// How much help a thread's wake-ups get. Pure.
//
// A nudge costs CPU time, and is wasted on a thread that has used up its share of the core. It may still be faster for
// that thread, but only by taking turns from the waiters beside it. So prompt nudges are rationed by their number, not
// by speed.
#pragma once

#include "wait/yielding.hpp"

namespace hostpace::wait {

/// Longer than a wake-up that succeeds takes on a busy core, even in a virtual machine.
inline constexpr Time nudge_delay = 50us;
/// A thread that is still waiting after these has used up its share, or has stopped waiting for good.
inline constexpr int most_nudges = 12;
/// A slice for a longer run is too long to be picked first.
inline constexpr Time longest_run_for_slice = 1ms;
/// Waiters whose runs are longer than this do best to finish them in turn, so none of them cuts in.
inline constexpr Time longest_run_cutting_in = 350us;
/// Room for the wait's own work, beyond the run that the caller expects. A slice that runs out costs the core.
inline constexpr Time slice_headroom = 200us;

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

struct NudgeTimes {
  Time first;  ///< After the sleep is due.
  Time interval;
};
/// For a thread that will run for `run` once it is awake.
NudgeTimes nudge_times(Nudging nudging, Time run);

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
