// What a job did over some whole steps, seen from inside and from outside.
#pragma once

#include "job/gpu_time.hpp"
#include "job/observation.hpp"
#include "job/shared_record.hpp"

namespace hostpace {

/// A process that launches GPU work.
struct Rank {
  StepCounts counts;
  /// By bus id.
  std::map<std::string, GpuTime> cards;
};

struct JobWindow {
  std::vector<Rank> ranks;
  Observation seen;
  /// NVML's share of time with a kernel, by bus id.
  std::map<std::string, double> utilisation;

  [[nodiscard]] std::set<pid_t> rank_ids() const {
    return mapped<std::set>(ranks, [](const Rank& rank) { return rank.counts.process; });
  }
  /// Summed over the ranks.
  [[nodiscard]] double rate() const {
    return sum_of(ranks, [](const Rank& rank) { return rank.counts.rate(); });
  }
};

Rank rank_of(pid_t id, const CallLog& log, StepCounts counts);

/// The steps so far, less the first, with nothing seen from outside: for a job that has ended too soon for a window.
/// Where nothing repeats, all the calls of a process are one step. Unset if there was none.
std::optional<JobWindow> past_steps(const SharedRecord& record);

}  // namespace hostpace
