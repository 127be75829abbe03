// What the library saw, in memory that a launcher shares with every process of its command. All zeros is empty.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "preload/environment.hpp"
#include "preload/histogram.hpp"
#include "wait/latest_waiters.hpp"

namespace hostpace::preload {

/// The name of the memory file. Its number changes with the layout below.
inline constexpr const char* tally_name = "hostpace-tally-5";

enum class Counter {
  stream_waits,
  event_waits,
  context_waits,
  copy_waits,
  waited_ns,
  timed_ns,        ///< The same, estimated from the sample of waits whose CPU time was taken.
  waiting_cpu_ns,  ///< Estimated from that sample.
  queued_ns,       ///< Waited for room in the launch queue, under the adaptive wait.
  launches,
  polls,
  callbacks,
  unchanged_waits,   ///< Left to CUDA: the chosen flags did not hold, or the driver does not yield through libc.
  overridden_flags,  ///< Times that the program asked for another wait.
  pinned,
  not_pinned,
  count,
};

/// Threads take these in turn, so that they seldom write to the same cache lines.
struct alignas(64) Sheet {
  std::array<std::atomic<std::int64_t>, static_cast<std::size_t>(Counter::count)> counters;
  /// Held while the histogram is written. A thread that finds it held leaves its sample out.
  std::atomic<bool> held;
  Histogram waits;
};

struct Tally {
  pid_t launcher;
  std::atomic<std::uint32_t> loads;  ///< Programs that the library was loaded into.
  std::atomic<std::uint32_t> cuda_processes;
  std::atomic<std::uint32_t> sheets_taken;
  /// One more than the place in `modes` of the one that the launcher has switched to, or zero.
  std::atomic<int> switched;
  /// The launcher's number for the conditions that it has put the command in.
  std::atomic<unsigned> situation;
  std::array<Sheet, 64> sheets;
  wait::LatestWaiters latest_waiters;

  /// Each thread takes it up at its next launch or wait. An event keeps the flag that it was made with.
  void switch_to(Mode mode, unsigned new_situation) {
    situation = new_situation;
    switched = static_cast<int>(std::ranges::find(modes, mode) - modes.begin()) + 1;
  }
  [[nodiscard]] Mode mode_or(Mode started_with) const {
    const auto mode = static_cast<std::size_t>(switched.load(std::memory_order_relaxed) - 1);
    return mode < modes.size() ? modes[mode] : started_with;
  }
};

}  // namespace hostpace::preload
