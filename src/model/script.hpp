// All that a simulation depends on, as one value.
#pragma once

#include <vector>

#include "model/turns.hpp"

namespace hostpace {

/// Who shares some cores. The GPUs' threads start dealt over them, and then the load, which stays where it is.
struct Scene {
  int gpus = 1;
  int cores = 1;
  int load = 0;
  bool has_driver = false;  ///< The driver's thread, through which they block.
  auto operator<=>(const Scene&) const = default;
};

struct Action {
  enum class Kind { work, hand_over, lock, unlock, sleep, wait, meet, end_step };
  Kind kind = Kind::work;
  Micros time = 0;
  Micros queued = 0;  ///< What the card is given meanwhile.
  auto operator<=>(const Action&) const = default;
};

/// Its times are as in `StepShape` and `HostCosts`.
struct Script {
  Scene scene;
  int threads = 1;  ///< For each GPU.
  WaitMode wait = WaitMode::spin;
  std::vector<Action> actions;  ///< Of each thread, in each step.
  double jitter = 0;            ///< Of what is queued, as a share of it.
  double card_share = 1;
  Micros cushion = 0;

  Micros tick = 0;
  Micros longest_sleep = 0;  ///< Of the adaptive wait.
  Micros wake_cpu = 0;       ///< After a sleep in a wait.
  Micros cold_wake_cpu = 0;
  Micros nudge_cpu = 0;
  Micros first_nudge = 0;  ///< After a sleep is due. Zero if there are none.
  Micros between_nudges = 0;
  Micros short_slice = 0;
  Micros idle_wake = 0;  ///< From the end of a blocking wait until that CPU time begins, at the least.
  Micros deep_wake = 0;
  Micros loaded_wake = 0;

  auto operator<=>(const Script&) const = default;
  /// If not, no tick matters.
  [[nodiscard]] bool is_crowded() const { return scene.load > 0 || scene.gpus * threads > scene.cores; }
};

/// On crowded cores its times are rounded, so that cells which hardly differ have the same script.
Script script_of(const Config& config, const StepShape& step, const Scene& scene, const HostCosts& costs);

}  // namespace hostpace
