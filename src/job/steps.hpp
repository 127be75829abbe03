// Finding a job's steps in its launches, and counting what they hold. Pure.
#pragma once

#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "input/units.hpp"
#include "preload/record.hpp"

namespace hostpace {

/// One process's calls, in the order in which they returned.
using Events = std::span<const preload::Event>;

struct StepPattern {
  /// The signature of a call that comes once in each step.
  std::uint32_t anchor = 0;
  /// Launches, copies and exchanges in a step.
  double calls = 0;
  /// Whether a wait or a copy bears it out. Without one, it may be only a layer of a much longer step.
  bool marked = false;
  /// The steps from one wait to the next. A job that runs ahead launches them in a burst, so only all give its rate.
  int cycle = 1;
  /// The signatures of all their calls.
  std::set<std::uint32_t> kinds;

  /// Whether they are the same steps, though perhaps known by another of their calls.
  bool operator==(const StepPattern& other) const {
    return kinds.contains(other.anchor) && other.kinds.contains(anchor) && std::abs(calls / other.calls - 1) < 0.1;
  }
};

/// Unset when nothing repeats.
std::optional<StepPattern> find_steps(Events events);

/// When each step began, from `since` on.
std::vector<Duration> step_times(Events events, const StepPattern& pattern, Duration since = {});
/// Those from the first that started at `since` or later.
Events events_since(Events events, Duration since);

/// Whether enough steps fill the time from `from` to `to`, as fast in its second half as in its first.
bool is_steady(std::span<const Duration> times, Duration from, Duration to);

struct StepSpan {
  int steps = 0;
  Seconds length{};
};
/// The first steps that last `least` or more, where they come in bursts of two sizes, as from a job's loaders and from
/// its waits. The length does not depend on where in either burst they start. Unset until there are enough of them.
std::optional<StepSpan> span_of_cycles(std::span<const Duration> times, Duration least, int cycle, int other_cycle);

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
  /// For each such wait, about how long the kernels before it took.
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
  int loops = 1;            ///< Threads that each make steps of their own.

  [[nodiscard]] double rate() const { return steps / length.count(); }
  [[nodiscard]] double copied() const { return uploaded + downloaded; }
};

/// `times` are consecutive step times, at least two.
StepCounts count_steps(Events events, const StepPattern& pattern, std::span<const Duration> times);

}  // namespace hostpace
