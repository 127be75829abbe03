// The driver's way of waking a blocked waiter: the card interrupts, a driver thread wakes, and it wakes the waiter.
// Under load each of the two may have to queue for a core.
#pragma once

#include <semaphore.h>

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
  void deliver() const;

  Descriptor events_;
  Descriptor stop_;
  boost::thread thread_;
};

/// One waiter's interrupt line.
class Sleeper {
 public:
  explicit Sleeper(const InterruptThread& thread);
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  ~Sleeper();

  /// Blocks until the driver's thread has handled an interrupt raised at `time`.
  void block(Clock::time_point time);

 private:
  friend class InterruptThread;

  Descriptor timer_;
  sem_t woken_{};
};

}  // namespace hostpace::emulated
