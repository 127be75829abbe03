#include "runner/meters.hpp"

namespace hostpace {
namespace {

// NVML refreshes its energy counter and its power sample only every 100 ms. The counter is then right to 5% over the
// first of these, and a sample taken at the end of the second falls within it.
constexpr Duration least_for_counter = 2s;
constexpr Duration least_for_sample = 120ms;

/// Unset unless every card answers.
std::optional<double> sum_over(std::span<const std::optional<NvmlCard>> cards,
                               std::optional<double> (NvmlCard::*read)() const) {
  double sum = 0;
  for (const auto& card : cards) {
    const auto value = card ? ((*card).*read)() : std::nullopt;
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum;
}

}  // namespace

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
  return {.gpu_joules = sum_over(cards, &NvmlCard::joules),
          .gpu_watts = sum_over(cards, &NvmlCard::watts_now),
          .packages = package_energy({}),
          .time = Clock::now()};
}

void add_energy_figures(Sample& sample, const EnergyReading& before, const EnergyReading& after) {
  const Seconds window = after.time - before.time;
  const auto add = [&](Metric power, Metric per_step, double watts) {
    sample[power] = watts;
    sample[per_step] = watts / sample.at(Metric::steps_per_s);
  };
  if (window >= least_for_counter && before.gpu_joules && after.gpu_joules > before.gpu_joules) {
    add(Metric::gpu_watts, Metric::gpu_joules_per_step, (*after.gpu_joules - *before.gpu_joules) / window.count());
  } else if (window >= least_for_sample && after.gpu_watts > 0) {
    add(Metric::gpu_watts, Metric::gpu_joules_per_step, *after.gpu_watts);
  }
  if (const auto joules = joules_between(before.packages, after.packages)) {
    add(Metric::cpu_watts, Metric::cpu_joules_per_step, *joules / window.count());
  }
}

}  // namespace hostpace
