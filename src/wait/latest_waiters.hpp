// Which process last waited on each CPU. A job's processes share this, and so know when they take turns on a core.
//
// It is no count, as a process that ends during a wait would leave one wrong for good.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>

namespace hostpace::wait {

/// CPUs whose numbers are this far apart pass for one.
inline constexpr std::size_t cpus_told_apart = 256;

struct alignas(128) LatestWaiter {
  std::atomic<pid_t> process;
};
using LatestWaiters = std::array<LatestWaiter, cpus_told_apart>;

/// From now on, a wait that follows one of another process on its CPU counts one more waiter there. Null ends that.
void share_latest_waiters(LatestWaiters* shared);

}  // namespace hostpace::wait
