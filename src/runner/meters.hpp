// What the system spends over a trial's window: CPU time, throttling and energy.
#pragma once

#include <optional>

#include "gpu/burn.hpp"
#include "results/result.hpp"
#include "system/cgroup.hpp"
#include "system/nvml.hpp"
#include "system/rapl.hpp"

namespace hostpace {

struct CpuReading {
  Clock::time_point time;
  Duration workers{};  ///< Everything of ours but the load.
  Duration load{};
  std::optional<double> load_work;
  std::optional<Duration> idle;  ///< Of the cell's CPUs.
  std::vector<Throttling> throttling;
};

void add_cpu_figures(Sample& sample, const CpuReading& before, const CpuReading& after, int cores);

struct EnergyReading {
  std::optional<double> gpu_joules;
  std::optional<double> gpu_watts;
  std::vector<EnergyCounter> packages;
  Clock::time_point time;
};

/// NVML can take milliseconds and the driver's locks, so read this just outside the window.
EnergyReading read_energy(std::span<const std::optional<NvmlCard>> cards);

/// `sample` must have its steps already.
void add_energy_figures(Sample& sample, const EnergyReading& before, const EnergyReading& after);

}  // namespace hostpace
