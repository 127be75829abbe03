// Who waits on each CPU. A job's processes share this, and so know when they take turns on a core.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace hostpace::wait {

/// CPUs whose numbers are this far apart share a record.
inline constexpr std::size_t cpus_told_apart = 256;

struct alignas(128) LatestWaiter {
  /// The CPU's number, above 32 bits of the process's id.
  std::atomic<std::uint64_t> cpu_and_process;
  /// Of the fellows. A process that ends during a wait leaves this too high for good, so only its changes mean
  /// anything.
  std::atomic<int> waiting;
  /// How often a fellow has begun to wait here, or gone on to wait elsewhere.
  std::atomic<std::uint32_t> moves;
};
using LatestWaiters = std::array<LatestWaiter, cpus_told_apart>;

/// From now on, a thread counts one more waiter on its CPU if another process has waited there between two of its own
/// waits, and its fellows are those of all the processes. Null ends that.
void share_latest_waiters(LatestWaiters* shared);

}  // namespace hostpace::wait
