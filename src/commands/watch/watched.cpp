#include "commands/watch/watched.hpp"

#include <algorithm>

namespace hostpace {
namespace {

// Of the time: how much worse off the slowest rank is than the best.
constexpr double least_handicap = 0.1;
// What loaders that never rest count for, beside a share of time spent queued.
constexpr double saturated_handicap = 0.3;

}  // namespace

Loaders Watched::loaders_of(const WatchedRank& rank) const {
  const auto& threads = process_of(rank).threads;
  std::set launching{rank.id};
  if (!threads.empty() && seen.loaders_of(rank.id, rank_ids()).empty() && threads.front().demand() >= saturated_from)
    launching.insert(threads.front().id);
  for (const ThreadActivity& thread : threads) {
    if (thread.name.starts_with("pt_autograd")) launching.insert(thread.id);
  }
  return hostpace::loaders_of(seen, rank.id, rank_ids(), launching);
}

std::optional<double> Watched::gpu_use(const WatchedRank& rank) const {
  std::optional<double> least;
  for (const std::string& card : rank.cards) {
    if (!utilisation.contains(card)) return std::nullopt;
    least = std::min(least.value_or(1), utilisation.at(card));
  }
  return least;
}

CpuSet Watched::near(const WatchedRank& rank) const {
  CpuSet cpus;
  for (const std::string& card : rank.cards) {
    const CpuSet& local = around.cards.at(card).near;
    if (local.empty()) return {};
    cpus.insert(local.begin(), local.end());
  }
  return cpus;
}

std::optional<double> Watched::far_share(const WatchedRank& rank, const ThreadActivity& thread) const {
  const CpuSet local = near(rank);
  double far = 0;
  double all = 0;
  for (const auto& [cpu, times] : thread.seen_on) {
    all += times;
    if (!local.contains(cpu)) far += times;
  }
  return local.empty() || all == 0 ? std::nullopt : std::optional{far / all};
}

const WatchedRank* Watched::slowest() const {
  // Ranks that wait for it do so in a kernel, which keeps their GPUs busy, or asleep.
  const auto handicap = [&](const WatchedRank& rank) {
    const auto& threads = process_of(rank).threads;
    const double queued = threads.empty() ? 0 : threads.front().queued.value_or(0);
    return queued + (loaders_of(rank).saturated ? saturated_handicap : 0) + 1 - gpu_use(rank).value_or(1);
  };
  const auto [best, worst] = std::ranges::minmax_element(ranks, {}, handicap);
  return handicap(*worst) - handicap(*best) >= least_handicap ? &*worst : nullptr;
}

std::vector<WatchedRank> topmost_busy(const Observation& seen) {
  std::vector<WatchedRank> found;
  std::set<pid_t> taken;
  for (const ProcessActivity& process : seen.processes) {
    const bool is_below = taken.contains(process.parent);
    if (!is_below && process.demand() < least_busy_demand) continue;
    taken.insert(process.id);
    if (!is_below) found.push_back({process.id});
  }
  if (found.empty()) found.push_back({seen.root().id});
  return found;
}

}  // namespace hostpace
