// Asking the model about cells and boxes near to the one that was planned.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/planner.hpp"

namespace hostpace {

/// A cell on a box, and what it would become with one thing changed.
struct Scenario {
  Config config;
  Box box;
  HostCosts costs;

  [[nodiscard]] Prediction prediction() const { return predict(config, box, costs); }
  [[nodiscard]] double speed() const { return prediction().steps_per_s; }
  /// The cell's cores, without SMT siblings.
  [[nodiscard]] int whole_cores() const { return std::min(config.cores, box.whole_cores.value_or(config.cores)); }

  template <class Value>
  [[nodiscard]] Scenario with(Value Config::* axis, std::type_identity_t<Value> value) const {
    Scenario changed = *this;
    changed.config.*axis = std::move(value);
    return changed;
  }
  /// Cores bring their SMT siblings if the cell has all of the box's CPUs.
  [[nodiscard]] int cpus_of(int cores) const;
  /// These two have no quota, and load that takes the free cores first.
  [[nodiscard]] Scenario on_whole_cores(int cores) const;
  [[nodiscard]] Scenario with_ample_cores() const;
  [[nodiscard]] Scenario with_more_cores(int more) const;
  /// Twice as many, as far as a cell may have them.
  [[nodiscard]] Scenario with_more_loaders() const;
  /// Each card's own link times `own`, and each uplink times `uplinks`; memory and sockets times `others`.
  [[nodiscard]] Scenario widened(double own, double uplinks, double others) const;
  [[nodiscard]] Scenario with_peer_access() const;
  /// With the first two cards joined by NVLink.
  [[nodiscard]] Scenario with_bridge() const;
  /// With each card on a link of its own, straight to the CPU.
  [[nodiscard]] Scenario on_own_links(Link link) const;
  [[nodiscard]] Scenario with_faster_cpu(double factor) const;
  [[nodiscard]] Scenario with_faster_card(double factor) const;
};

/// Where the GPUs' idle time goes. Causes are lifted one after another, and each is charged with what that saves.
Losses predicted_losses(const Scenario& scenario);

enum class Keeping { gpus, gpus_and_load };

/// The fewest whole cores from which on a cell keeps `share` of what it does with a core for every thread.
int fewest_cores(const Scenario& scenario, double share, Keeping keeping = Keeping::gpus);

/// The least quota, in whole cores, that keeps `share` of what a cell does with none.
int least_quota(const Scenario& scenario, double share);
/// The most load threads that do so under the cell's own quota. Unset if it is too low even with none.
std::optional<int> most_load_under_quota(const Scenario& scenario, double share);

/// The slowest links, all of about one rate, that keep `share` of what a cell does on the cards' own.
/// Empty if none up to gen5x16 does.
std::vector<Link> narrowest_links(const Scenario& scenario, double share);

}  // namespace hostpace
