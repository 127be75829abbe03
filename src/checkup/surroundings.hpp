// What can be learnt of this process's place on the machine without measuring.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checkup/launcher.hpp"
#include "gpu/backend.hpp"
#include "machine/system_files.hpp"
#include "topology/topology.hpp"

namespace hostpace {

struct SeenCard {
  /// Its `cpus` include those that this process may not use.
  Gpu gpu;
  std::optional<Link> best_link;
};

struct Surroundings {
  CpuSet allowed;
  std::optional<double> quota;
  Launcher launcher = Launcher::shell;
  std::vector<SeenCard> cards;  ///< In the workers' order; none when emulated.

  /// The cores to count on.
  [[nodiscard]] int budget() const;
};

Surroundings inspect(const SystemFiles& files, CpuSet allowed, std::span<const Card> cards);

}  // namespace hostpace
