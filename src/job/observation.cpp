#include "job/observation.hpp"

#include <algorithm>

#include "input/ranges.hpp"

namespace hostpace {
namespace {

constexpr double throttled_from = 0.05;  // Of the quota's periods.
// A loader that mostly sleeps on storage takes this much. Python's resource tracker, for one, takes nothing.
constexpr double least_loader_demand = 0.002;

}  // namespace

const ProcessActivity* Observation::find(pid_t id) const {
  const auto found = std::ranges::find(processes, id, &ProcessActivity::id);
  return found != processes.end() ? &*found : nullptr;
}

double Observation::cpu_cores() const { return sum_of(processes, &ProcessActivity::cpu_cores); }

double Observation::others_on(const CpuSet& cpus) const {
  double cores = 0;
  for (const auto& [cpu, share] : others_by_cpu) cores += cpus.contains(cpu) ? share : 0;
  return std::max(cores, 0.0);
}

double Observation::demand_on(const CpuSet& cpus) const {
  double demand = 0;
  for (const ProcessActivity& process : processes) {
    for (const ThreadActivity& thread : process.threads) {
      const auto shared = static_cast<double>(intersection(thread.allowed, cpus).size());
      if (shared > 0) demand += thread.demand() * shared / static_cast<double>(thread.allowed.size());
    }
  }
  return demand;
}

bool Observation::is_throttled() const { return throttled_share >= throttled_from; }

std::vector<const ProcessActivity*> Observation::loaders_of(pid_t rank, const std::set<pid_t>& ranks) const {
  std::set<pid_t> family{rank};
  std::vector<const ProcessActivity*> loaders;
  for (const ProcessActivity& process : processes) {
    if (!family.contains(process.parent) || ranks.contains(process.id)) continue;
    family.insert(process.id);
    if (process.demand() >= least_loader_demand) loaders.push_back(&process);
  }
  return loaders;
}

}  // namespace hostpace
