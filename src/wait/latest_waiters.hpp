// Which process last waited on each CPU. A job's processes share this, and so know when they take turns on a core.
//
// It is no count, as a process that ends during a wait would leave one wrong for good.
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
};
using LatestWaiters = std::array<LatestWaiter, cpus_told_apart>;

/// From now on, a thread counts one more waiter on its CPU if another process has waited there between two of its own
/// waits. Null ends that.
void share_latest_waiters(LatestWaiters* shared);

}  // namespace hostpace::wait
