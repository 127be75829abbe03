// A job as `watch` sees it, from outside: its processes, those that drive GPUs, those GPUs, and what that says.
#pragma once

#include "job/profile.hpp"
#include "output/answer.hpp"

namespace hostpace {

struct WatchedRank {
  pid_t id = 0;
  std::set<std::string> cards;  ///< By bus id; empty if unknown.
};

struct Watched {
  Observation seen;
  /// Never empty. Where no process is known to use a GPU, the topmost busy ones stand in.
  std::vector<WatchedRank> ranks;
  JobSurroundings around;
  /// The share of time in which a kernel ran on each card, whosever it was.
  std::map<std::string, double> utilisation;
  std::string why_no_cards;

  [[nodiscard]] const ProcessActivity& process_of(const WatchedRank& rank) const { return *seen.find(rank.id); }
  [[nodiscard]] std::set<pid_t> rank_ids() const { return mapped<std::set>(ranks, &WatchedRank::id); }
  /// From outside, the threads that launch are taken to be the first, the busiest and PyTorch's backward ones.
  [[nodiscard]] Loaders loaders_of(const WatchedRank& rank) const;
  /// That of the rank's least busy card.
  [[nodiscard]] std::optional<double> gpu_use(const WatchedRank& rank) const;
  /// The CPUs that are local to its cards. Empty if that is not known of one.
  [[nodiscard]] CpuSet near(const WatchedRank& rank) const;
  /// The share of a thread's sightings on other CPUs.
  [[nodiscard]] std::optional<double> far_share(const WatchedRank& rank, const ThreadActivity& thread) const;
  /// The rank that is clearly worse off than the best.
  [[nodiscard]] const WatchedRank* slowest() const;
};

/// Busy processes with no busy ancestor in the tree; or the root, if none is busy.
std::vector<WatchedRank> topmost_busy(const Observation& seen);

/// Stops early if the process ends, or the user interrupts.
Watched observe(pid_t id, Duration length);

/// Those of the processes that drive a GPU, as far as /proc shows it.
std::vector<pid_t> processes_with_cuda(const SystemFiles& files, const Observation& seen);

/// The verdict, and then what it rests on. docs/watch.md lists the kinds.
std::vector<Finding> diagnose(const Watched& watched);

/// Its cores, quota and neighbours, as an experiment file.
std::string situation_experiment(const Watched& watched);

/// A watched job and its diagnosis, for every format.
/// It refers to what was watched.
Answer watch_answer(const Watched& watched);

}  // namespace hostpace
