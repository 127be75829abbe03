// The host planner: what a cell would do on a box. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/box.hpp"
#include "model/host_costs.hpp"
#include "results/result.hpp"

namespace hostpace {

struct Prediction {
  double gpu_busy = 0;
  double steps_per_s = 0;
  double slowest_steps_per_s = 0;
  double cpu_cores = 0;  ///< Of workers and loaders.
  double load_cores = 0;
  /// For each of the box's shared links, the share of its rate that is used. Empty without copies.
  std::vector<double> link_use;
  /// Whether the scheduler was followed event by event, which is slower than the formulas and less smooth.
  bool was_simulated = false;
};

/// Why the cell cannot be predicted on this box.
std::optional<std::string> refusal(const Config& config, const Box& box);

/// The cell must not be one that is refused.
Prediction predict(const Config& config, const Box& box = {}, const HostCosts& costs = {});

/// A prediction with its error bars, or the refusal.
CellResult predicted_cell(const Config& config, const Box& box = {}, const HostCosts& costs = {});

/// Adds to the error bars what another card, another CPU and the exchanges leave open, often more one way than the
/// other.
void widen_for_parts(CellResult& cell, const Box& planned, const HostCosts& costs);

}  // namespace hostpace
