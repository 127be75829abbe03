#include "findings/shortage.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace hostpace {
namespace {

constexpr std::size_t most_neighbours_named = 3;
// A pool has at least this many busy threads.
constexpr int least_pool = 3;
constexpr std::array mpi_launchers{"mpirun", "mpiexec", "orterun", "prterun"};

}  // namespace

Fix shortage_fix(Cause cause, const Observation& seen, const JobSurroundings& around, int cores) {
  if (cause == Cause::quota) return quota_fix(around.allotment, cores);
  if (cause == Cause::neighbours) {
    std::vector<Neighbour> neighbours;
    neighbours.reserve(seen.neighbours.size());
    for (const OtherProgram& other : seen.neighbours)
      neighbours.push_back({other.id, around.shares_group.at(other.id)});
    return neighbours_fix(around.allotment, cores, neighbours);
  }
  const auto binds_ranks = [&](const ProcessActivity& process) {
    return std::ranges::count(mpi_launchers, process.name) > 0 && process.allowed.size() > seen.allowed.size();
  };
  if (std::ranges::any_of(seen.processes, binds_ranks))
    return {"MPI's launcher has bound each rank, and so its loaders too.", "mpirun --bind-to none ARGUMENTS"};
  CpuSet near;
  for (const auto& [bus_id, card] : around.cards) near.insert(card.near.begin(), card.near.end());
  return cores_fix(around.allotment, std::max(cores, static_cast<int>(seen.allowed.size()) + 1), near);
}

std::optional<Finding> pool_finding(const Observation& seen, const JobSurroundings& around, int ranks) {
  if (!around.uses_openmp || seen.processes.empty()) return std::nullopt;
  // A pool's threads have one name.
  const auto pool_of = [](const ProcessActivity& process) {
    std::map<std::string, int> busy;
    int most = 0;
    for (const ThreadActivity& thread : process.threads)
      most = std::max(most, busy[thread.name] += thread.demand() >= least_busy_demand ? 1 : 0);
    return most;
  };
  const auto pool = pool_of(std::ranges::max(seen.processes, {}, pool_of));
  const int budget = std::max(around.allotment.budget() / ranks, 1);
  const bool is_short =
      seen.is_throttled() || seen.demand_on(seen.allowed) > static_cast<double>(seen.allowed.size()) * 1.2;
  if (!is_short || pool < least_pool || pool <= budget) return std::nullopt;
  return with_fix(
      {"thread-pool",
       fmt::format("One process has {} busy threads, and CPU time for {}. Thread pools size "
                   "themselves by the CPUs that they see, and spin while they wait. Cap them; `hostpace try --pool` "
                   "measures what that gains.",
                   pool, budget)},
      thread_pool_fix(budget));
}

std::string neighbour_names(const Observation& seen) {
  std::vector<std::string> names;
  for (const OtherProgram& other : seen.neighbours) {
    if (names.size() < most_neighbours_named) names.push_back(fmt::format("{} ({})", other.name, other.id));
  }
  if (names.size() < seen.neighbours.size())
    names.push_back(fmt::format("{} more", seen.neighbours.size() - names.size()));
  if (names.size() < 2) return names.empty() ? "work that cannot be seen from here" : names[0];
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace hostpace
