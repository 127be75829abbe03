// Finding a job's steps in its launches. Pure.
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
Events events_between(Events events, Duration from, Duration to);

/// Whether enough steps fill the time from `from` to `to`, as fast in its second half as in its first.
bool is_steady(std::span<const Duration> times, Duration from, Duration to);

struct StepSpan {
  int steps = 0;
  Seconds length{};
};
/// The first steps that last `least` or more, where they come in bursts of two sizes, as from a job's loaders and from
/// its waits. The length does not depend on where in either burst they start. Unset until there are enough of them.
std::optional<StepSpan> span_of_cycles(std::span<const Duration> times, Duration least, int cycle, int other_cycle);

}  // namespace hostpace
