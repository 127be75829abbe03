// What a tree of processes did while it was watched from outside. Rates are per second of wall time.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "input/units.hpp"
#include "system/cpu_set.hpp"

namespace hostpace {

struct Activity {
  pid_t id = 0;
  std::string name;
  double cpu_cores = 0;
  double system_share = 0;  ///< Of its CPU time.
  /// Time ready to run but not running. Unset where the kernel does not count it.
  std::optional<double> queued;
  double sleeps_per_s = 0;       ///< Voluntary switches.
  double preemptions_per_s = 0;  ///< Involuntary ones, which a yield that hands over is too.
  /// The share of samples that found it in a sleep that cannot be interrupted, which is mostly for storage.
  double on_storage = 0;
  /// For a process, the CPUs of its busy threads.
  CpuSet allowed;

  /// What it would have used, had a core always been free.
  [[nodiscard]] double demand() const { return cpu_cores + queued.value_or(0); }
};

/// A thread's part in the OpenMP regions that another begins.
struct PoolPart {
  pid_t caller = 0;
  double in_regions = 0;  ///< Of its time.
};

struct ThreadActivity : Activity {
  /// How often it was found on each CPU.
  std::map<int, int> seen_on;
  /// Known only from inside the job.
  std::optional<PoolPart> pool;
};

struct ProcessActivity : Activity {
  pid_t parent = 0;
  /// The share of the time in which it existed.
  double lifetime = 1;
  /// Those that ran at all, the most demanding first.
  std::vector<ThreadActivity> threads;
};

/// A program that is not part of the job, and ran on its CPUs.
struct OtherProgram {
  pid_t id = 0;
  std::string name;
  double cpu_cores = 0;
};

struct Observation {
  Seconds length{};
  bool ended = false;

  /// The root first, and each process after its parent. A process's CPU time includes that of children which were
  /// too brief to be seen.
  std::vector<ProcessActivity> processes;
  /// The CPUs that the busy threads may use.
  CpuSet allowed;
  /// What everything else took of each. Noise can make one negative.
  std::map<int, double> others_by_cpu;
  std::vector<OtherProgram> neighbours;  ///< The busiest first.
  std::optional<double> quota;
  std::optional<double> throttled_share;

  [[nodiscard]] const ProcessActivity& root() const { return processes.front(); }
  [[nodiscard]] const ProcessActivity* find(pid_t id) const;
  [[nodiscard]] double cpu_cores() const;
  [[nodiscard]] double others_on(const CpuSet& cpus) const;
  /// What the job's own threads want of these CPUs.
  [[nodiscard]] double demand_on(const CpuSet& cpus) const;
  [[nodiscard]] bool is_throttled() const;
  /// The descendants of a rank that did some work, down to any other of the `ranks`.
  [[nodiscard]] std::vector<const ProcessActivity*> loaders_of(pid_t rank, const std::set<pid_t>& ranks) const;
};

/// Of a core. Below it, a thread or process is not listed, though it counts in the sums.
inline constexpr double least_busy_demand = 0.05;
/// Of its time, running or ready to.
inline constexpr double saturated_from = 0.85;

}  // namespace hostpace
