// Two ways in which threads share a core, in closed form or nearly.
#pragma once

#include <vector>

#include "model/host_costs.hpp"

namespace hostpace {

/// How late a sleep ends: Linux's default timer slack, and the wake-up.
inline constexpr Micros oversleep = 55;

/// What a thread does from one wait to the next.
struct StepPart {
  Micros before = 0;     ///< CPU time before the GPU has work.
  Micros launching = 0;  ///< CPU time in which it gets the rest of its work, evenly.
  Micros after = 0;      ///< CPU time from then to the wait.
  Micros queued = 0;     ///< From the start of that work until its end can be seen, if the thread is not held up.
  int hand_overs = 0;    ///< Between the thread and its second one, evenly over its launches.
};

/// A step as the scheduler sees it. Its times are means over its parts, each of which ends with a wait.
struct StepShape {
  Micros host = 0;      ///< CPU time before the GPU has work.
  Micros away = 0;      ///< From then until its end can be seen.
  Micros issue = 0;     ///< CPU time within `away`, to queue that work.
  Micros hidden = 0;    ///< The part of `issue` in which the GPU already has kernels.
  Micros trailing = 0;  ///< The part of `hidden` that follows the last launch.
  Micros spread = 0;    ///< `away` varies evenly by this much either way.
  Micros cushion = 0;   ///< Work that is still queued when a wait ends, if the thread runs ahead.
  Micros asleep = 0;    ///< In a whole step, for input or for other threads. It is no part of the other times.
  int waits = 1;
  std::vector<StepPart> parts;
  /// Of the parts' queued time, that in which the card can do nothing for its other threads.
  double card_share = 1;

  [[nodiscard]] Micros length() const { return host + away; }
  [[nodiscard]] Micros cpu() const { return host + issue; }
  /// What is left of `away` for the wait itself.
  [[nodiscard]] Micros waiting() const { return std::max(away - hidden, 0.0); }
};

/// The time for each part of a step of a thread that runs for `on`, then loses the core for `off`. Its GPU works on
/// meanwhile, to the end of the step.
Micros period_in_turns(const StepShape& step, Micros on, Micros off);

/// The same for `workers` that give up the core as soon as they have had `service` of it in each step.
Micros period_in_queue(const StepShape& step, int workers, Micros service);

}  // namespace hostpace
