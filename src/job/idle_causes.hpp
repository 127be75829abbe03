// Where the time goes in which a job's GPUs run no kernel. Pure.
#pragma once

#include "job/window.hpp"
#include "results/result.hpp"

namespace hostpace {

/// Why threads on these CPUs are kept waiting for one: shares of `quota`, `neighbours` and `cores` that add up to one.
Losses shortage_on(const Observation& seen, const CpuSet& cpus);

/// A rank's threads that were seen to run OpenMP's parallel regions for others, and do not launch.
struct Pool {
  int threads = 0;
  double working_cores = 0;
  double spinning_cores = 0;
  double queued = 0;

  /// In cores.
  static constexpr double telling_spinning = 0.2;
  [[nodiscard]] bool spins() const { return spinning_cores >= telling_spinning; }
  [[nodiscard]] double cpu_cores() const { return working_cores + spinning_cores; }
};

/// What prepares a rank's batches: its busy descendants, or failing that its busy threads that do not launch and are
/// of no pool.
struct Loaders {
  int count = 0;
  bool are_processes = false;
  /// Of all the rank's threads that do not launch, and of all its descendants, less the pool's spinning.
  double cpu_cores = 0;
  double queued = 0;
  double own_cores = 0;   ///< Of the loaders alone, with their pools' work.
  double on_storage = 0;  ///< The mean share of their time.
  /// They work without a break, so whoever waits for them waits for their work, and not for their input.
  bool saturated = false;
  CpuSet allowed;
  Pool pool;
};
Loaders loaders_of(const Observation& seen, pid_t rank, const std::set<pid_t>& ranks, const std::set<pid_t>& launching);

/// Shares of a rank's time. Its launching threads count as one, which is asleep only when they all are.
struct RankTime {
  pid_t id = 0;
  double rate = 0;
  double running = 0;
  double queued = 0;
  double asleep = 0;  ///< Outside CUDA's waits.
  double waiting = 0;
  double hidden_waiting = 0;   ///< The part of that in which it sleeps, in no call of CUDA's.
  double awaited_staging = 0;  ///< The part of that in which its other threads stage its uploads.
  double waiting_cpu = 1;      ///< The share of a wait's time that it spends on a CPU.
  /// What the launching threads take outside their waits, in cores.
  double working_cores = 0;
  double sleeps_per_s = 0;  ///< Of all those threads.
  double second_cores = 0;  ///< Of all but the busiest of them, with their waits.
  CpuSet allowed;
  Loaders loaders;
  /// Of its GPUs' time.
  double busy = 0;
  Losses losses;

  static constexpr double telling_share = 0.15;
  [[nodiscard]] bool is_short_of_cpu() const {
    return queued + loaders.queued / std::max(loaders.count, 1) >= telling_share;
  }
  /// Whether its input sets its pace, with CPU time to spare. Neither fewer cores nor another wait then shows anything.
  [[nodiscard]] bool sleeps_for_input() const { return asleep >= telling_share && !is_short_of_cpu(); }
};

struct CardTime {
  std::string bus_id;
  double busy = 0;
  /// Under `gpu` stand the gaps between queued kernels.
  Losses losses;
};

struct JobTime {
  std::vector<RankTime> ranks;
  std::vector<CardTime> cards;
  /// The means over the cards.
  double busy = 0;
  Losses losses;
  bool in_lockstep = false;
  /// The rank that the others wait for, or that is clearly behind them.
  std::optional<std::size_t> slowest;
};

JobTime job_time(const JobWindow& window);

/// Without the entry for `gpu`, which no host could mend.
Losses host_losses(Losses losses);

}  // namespace hostpace
