#include "runner/meters.hpp"

namespace hostpace {

void add_cpu_figures(Sample& sample, const CpuReading& before, const CpuReading& after, int cores) {
  const Seconds wall = after.time - before.time;
  const double workers = std::max((after.workers - before.workers) / wall, 0.0);
  const double load = std::max((after.load - before.load) / wall, 0.0);
  sample[Metric::cpu_cores] = workers;
  sample[Metric::load_cores] = load;
  if (before.load_work && after.load_work)
    sample[Metric::load_work_per_s] = (*after.load_work - *before.load_work) / wall.count();
  if (before.idle && after.idle) {
    sample[Metric::outside_cores] = std::max(cores - (*after.idle - *before.idle) / wall - workers - load, 0.0);
  }
  if (const auto share = throttled_share(before.throttling, after.throttling)) sample[Metric::throttled_share] = *share;
}

EnergyReading read_energy(std::span<const std::optional<NvmlCard>> cards) {
  EnergyReading reading{.gpu_joules = 0};
  for (const auto& card : cards) {
    const auto joules = card ? card->joules() : std::nullopt;
    reading.gpu_joules = joules && reading.gpu_joules ? std::optional{*reading.gpu_joules + *joules} : std::nullopt;
  }
  reading.packages = package_energy({});
  reading.time = Clock::now();
  return reading;
}

void add_energy_figures(Sample& sample, const EnergyReading& before, const EnergyReading& after) {
  const auto add = [&](Metric watts, Metric per_step, double joules) {
    sample[watts] = joules / Seconds{after.time - before.time}.count();
    sample[per_step] = sample[watts] / sample.at(Metric::steps_per_s);
  };
  // A counter that has not moved was read too soon, or belongs to no card.
  if (before.gpu_joules && after.gpu_joules > before.gpu_joules) {
    add(Metric::gpu_watts, Metric::gpu_joules_per_step, *after.gpu_joules - *before.gpu_joules);
  }
  if (const auto joules = joules_between(before.packages, after.packages)) {
    add(Metric::cpu_watts, Metric::cpu_joules_per_step, *joules);
  }
}

}  // namespace hostpace
