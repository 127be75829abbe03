// The driver's way of waking a blocked waiter: the card interrupts, a driver thread wakes, and it wakes the waiter.
// Under load each of the two may have to queue for a core.
#pragma once

#include <atomic>
#include <boost/thread/thread_only.hpp>

#include "gpu/burn.hpp"
#include "process/descriptor.hpp"

namespace hostpace::emulated {

class InterruptThread {
 public:
  InterruptThread();
  InterruptThread(const InterruptThread&) = delete;
  InterruptThread& operator=(const InterruptThread&) = delete;
  ~InterruptThread();

 private:
  friend class Sleeper;
  void deliver();

  Descriptor events_;
  Descriptor stop_;
  std::atomic<std::uint32_t> deliveries_{0};  ///< The futex that all sleepers wait on.
  std::atomic<unsigned> sleepers_made_{0};
  boost::thread thread_;
};

/// One waiter's interrupt line.
class Sleeper {
 public:
  explicit Sleeper(InterruptThread& thread);

  /// Blocks until the driver's thread has handled an interrupt raised at `time`.
  void block(Clock::time_point time);

 private:
  friend class InterruptThread;

  InterruptThread& thread_;
  std::uint32_t bit_;  ///< Picks it out among the futex's waiters.
  Descriptor timer_;
  std::atomic<bool> raised_{false};
};

}  // namespace hostpace::emulated
