// Which CPUs a cell gets, and which of them each worker and load thread runs on. Pure.
#pragma once

#include <span>
#include <vector>

#include "experiment/config.hpp"
#include "system/host.hpp"

namespace hostpace {

struct Placement {
  CpuSet cell;
  std::vector<CpuSet> workers;
  std::vector<CpuSet> load;
  /// Where each worker starts, before it may roam. Beside load that is dealt, that is one of the least loaded CPUs.
  std::vector<CpuSet> homes;
};

/// `near` has an entry for each worker: the CPUs local to its GPU, or none if that is unknown.
/// `cpus` must hold at least `cores`.
Placement place(std::span<const Cpu> cpus, std::span<const CpuSet> near, int cores, int load, Pin pin);

/// Where each of so many loaders starts: on the CPU with the fewest threads, as if it were forked beside the load.
/// None without load, as Linux then evens them out whenever a CPU goes idle.
std::vector<int> loader_homes(const Placement& placement, int loaders);

/// Whether some GPU has a usable CPU that is not local to it.
bool has_far_cpus(std::span<const Cpu> cpus, std::span<const CpuSet> near);

}  // namespace hostpace
