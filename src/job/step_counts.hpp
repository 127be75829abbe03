// What some of a job's steps hold: launches, waits, copies and exchanges. Pure.
#pragma once

#include "job/steps.hpp"

namespace hostpace {

/// Sums over a whole number of steps.
struct StepCounts {
  pid_t process = 0;
  Duration start{};
  Seconds length{};
  int steps = 0;
  Seconds median_step{};
  Seconds slow_step{};  ///< The 99th percentile.
  Seconds longest_step{};
  /// The longest run of steps with far more calls than most, or far fewer, as in an evaluation or a checkpoint.
  Seconds longest_other_work{};

  double calls = 0;
  double launches = 0;  ///< A graph is one.
  double graphs = 0;
  /// Those with work ahead of them.
  double waits = 0;
  double polled_waits = 0;
  /// Waits for a download alone, as for each value after the first that a step reads.
  double further_reads = 0;
  /// For each wait of either kind, about how long the kernels before it took.
  std::vector<Seconds> awaited;
  /// In waits, polling, copies that hold the host and a full launch queue: summed over the threads.
  Seconds waited{};
  Seconds queue_full{};
  /// Bytes of pageable memory that the threads copied themselves in that time.
  double staged_in_waits = 0;
  /// Large pageable uploads that had no work to wait for: their bytes, and their time.
  double staged_alone = 0;
  Seconds staging_alone{};
  /// The share of a wait's time that it spent on a CPU.
  double waiting_cpu = 1;

  double uploaded = 0;
  double downloaded = 0;
  double pageable = 0;
  double overlapped = 0;  ///< Bytes copied on streams that run no kernels.
  int kernel_streams = 0;
  double exchanges = 0;
  double exchanged = 0;

  std::set<pid_t> threads;  ///< That launch.
  double hand_overs = 0;    ///< Launches that follow another thread's on the stream that has the most such.
  int loops = 1;            ///< Threads that each make steps of their own.
  /// With several loops, how many are on average between their first work for the card and the wait for it.
  double loops_at_work = 0;

  [[nodiscard]] double rate() const { return steps / length.count(); }
  /// Whether most steps have no wait, so that their launches queue up.
  [[nodiscard]] bool runs_ahead() const { return waits < steps / 2.0; }
  /// Those that launch for a loop, as in a backward pass, or that come and go with requests.
  [[nodiscard]] int helpers() const { return static_cast<int>(threads.size()) - loops; }
  [[nodiscard]] double copied() const { return uploaded + downloaded; }
};

/// `times` are consecutive step times, at least two.
StepCounts count_steps(Events events, const StepPattern& pattern, std::span<const Duration> times);

}  // namespace hostpace
