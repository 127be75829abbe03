// How fast a cell's loaders make batches, on the cores that its workers and load leave them.
#pragma once

#include "gpu/costs.hpp"

namespace hostpace {

struct LoaderSupply {
  const Config& config;
  /// For one batch. Zero without loaders.
  Micros batch_cpu = 0;

  [[nodiscard]] int loaders() const { return config.gpus * config.loaders; }
  [[nodiscard]] bool lacks_cores() const;

  // These give the time between two of a GPU's batches. `workers_cpu` is that of all GPUs' threads for a step of each.
  [[nodiscard]] Micros between_batches(double at_work, Micros workers_cpu) const;
  /// So many are at work on average, and share with the load what the workers leave.
  [[nodiscard]] Micros of_those_at_work(double at_work, Micros workers_cpu) const;

  /// Whether any is left that is neither at work nor asleep on storage, with batches this far apart.
  [[nodiscard]] bool has_more_than(double at_work, Micros period) const;
};

}  // namespace hostpace
