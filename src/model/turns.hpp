// Two ways in which threads share a core, in closed form or nearly.
#pragma once

#include "model/host_costs.hpp"

namespace hostpace {

/// A step, as the scheduler sees it.
struct StepShape {
  Micros host = 0;    ///< CPU time before the GPU has work.
  Micros away = 0;    ///< From then until its end can be seen.
  Micros issue = 0;   ///< CPU time within `away`, to queue that work.
  Micros spread = 0;  ///< `away` varies evenly by this much either way.

  [[nodiscard]] Micros length() const { return host + away; }
  [[nodiscard]] Micros cpu() const { return host + issue; }
  bool operator==(const StepShape&) const = default;
};

/// The share of a thread's working set that has left the caches after it has waited this long.
double coldness(Micros wait);

/// The time for each step of a thread that runs for `on`, then loses the core for `off`. Its GPU works on meanwhile,
/// to the end of the step.
Micros period_in_turns(const StepShape& step, Micros on, Micros off);

/// The same for `workers` that give up the core as soon as they have had `service` of it in each step.
Micros period_in_queue(const StepShape& step, int workers, Micros service);

}  // namespace hostpace
