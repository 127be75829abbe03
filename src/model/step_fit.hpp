// Making a step out of what was seen of a running job.
#pragma once

#include "model/planner.hpp"

namespace hostpace {

struct ObservedPace {
  Duration period{};  ///< The mean step.
  /// A launching thread's time in a step outside its waits, with its driver calls and its staging of pageable memory.
  Duration thread_work{};
  /// The card's link, if it is known.
  std::optional<Link> link;
  /// Whether its threads run under one interpreter's lock, and through a framework's many layers of code.
  bool is_interpreted = false;
  /// Of several such threads in a step, outside CUDA's waits.
  double sleeps = 0;
  Duration asleep{};
  /// How many of them are in CUDA's waits, on average.
  double waiting = 0;
  /// With backward passes, the part of `thread_work` that the less busy thread does.
  Duration second_thread_work{};
  /// Whether its threads could run on several cores.
  bool could_spread = true;
};

/// Shares the thread's work between `host_work`, `launch_work` and `hidden_work`, so that on idle and ample cores the
/// model gives the observed period. If the loaders set the period, it
/// cannot tell, and takes none of the work to be exposed.
///
/// Where real kernels follow each other more closely than the stand-in's can, several are merged into one.
/// `box` is the `plain_box` of the job's card, if the catalogue knows it, as that is where `plan` puts the step.
Config fit_step(Config step, ObservedPace observed, const Box& box = {});

}  // namespace hostpace
