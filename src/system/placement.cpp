#include "system/placement.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace hostpace {
namespace {

bool suits(const CpuSet& near, int cpu, Pin pin) { return near.empty() || near.contains(cpu) != (pin == Pin::far); }

/// Workers take turns to pick: a CPU on their side of the machine if one is left, and a whole core before a sibling.
std::vector<int> choose_cpus(std::span<const Cpu> cpus, std::span<const CpuSet> near, int count, Pin pin) {
  std::vector<Cpu> left{cpus.begin(), cpus.end()};
  std::map<int, int> taken_of_core;
  std::vector<int> chosen;
  for (std::size_t turn = 0; std::ssize(chosen) < count; ++turn) {
    const auto best = std::ranges::min_element(left, {}, [&](const Cpu& cpu) {
      return std::tuple{!suits(near[turn % near.size()], cpu.number, pin), taken_of_core[cpu.core]};
    });
    ++taken_of_core[best->core];
    chosen.push_back(best->number);
    left.erase(best);
  }
  return chosen;
}

}  // namespace

Placement place(std::span<const Cpu> cpus, std::span<const CpuSet> near, int cores, int load, Pin pin) {
  std::vector<int> chosen = choose_cpus(cpus, near, cores, pin);
  Placement placement{.cell = {chosen.begin(), chosen.end()}};

  const Config cell{.cores = cores, .load = load, .pin = pin};
  const bool deals_load = cell.deals_load();
  std::map<int, int> workers_on;
  for (const CpuSet& local : near) {
    // An even deal comes before nearness: sharing a core costs more than crossing a socket.
    const int home = *std::ranges::min_element(
        chosen, {}, [&](int candidate) { return std::tuple{workers_on[candidate], !suits(local, candidate, pin)}; });
    ++workers_on[home];
    CpuSet& worker = placement.workers.emplace_back();
    if (cell.pins_to_cores()) {
      worker = {home};
    } else if (!cell.roams()) {
      std::ranges::copy_if(chosen, std::inserter(worker, worker.end()),
                           [&](int cpu) { return suits(local, cpu, pin); });
    }
    if (worker.empty()) worker = placement.cell;
    placement.homes.push_back(deals_load && worker.contains(home) ? CpuSet{home} : worker);
  }
  if (pin != Pin::stacked) std::ranges::stable_partition(chosen, [&](int cpu) { return workers_on[cpu] == 0; });
  for (std::size_t thread = 0; std::ssize(placement.load) < load; ++thread)
    placement.load.push_back(deals_load ? CpuSet{chosen[thread % chosen.size()]} : placement.cell);
  return placement;
}

std::vector<int> loader_homes(const Placement& placement, int loaders) {
  // A worker sleeps while it waits for a batch.
  constexpr double worker_weight = 0.99;
  std::map<int, double> threads;
  const auto add = [&](const std::vector<CpuSet>& places, double weight) {
    for (const CpuSet& cpus : places) {
      for (const int cpu : cpus) threads[cpu] += weight / static_cast<double>(cpus.size());
    }
  };
  add(placement.load, 1);
  add(placement.homes, worker_weight);
  std::vector<int> homes;
  while (!placement.load.empty() && std::ssize(homes) < loaders) {
    homes.push_back(std::ranges::min(placement.cell, {}, [&](int cpu) { return threads[cpu]; }));
    ++threads[homes.back()];
  }
  return homes;
}

bool has_far_cpus(std::span<const Cpu> cpus, std::span<const CpuSet> near) {
  return std::ranges::any_of(near, [&](const CpuSet& local) {
    return !local.empty() && std::ranges::any_of(cpus, [&](const Cpu& cpu) { return !local.contains(cpu.number); });
  });
}

}  // namespace hostpace
