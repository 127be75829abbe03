// The driver's way of waking a blocked waiter: the card interrupts, a driver thread wakes, and it wakes the waiter.
// Under load each of the two may have to queue for a core.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <thread>

#include "gpu/burn.hpp"
#include "system/descriptor.hpp"

namespace hostpace::emulated {

class InterruptThread : boost::noncopyable {
 public:
  InterruptThread();
  ~InterruptThread();

  /// When `from` is raised, this thread sets the timer `to`.
  void relay(const Descriptor& from, const Descriptor& to);

 private:
  void deliver();

  Descriptor events_;
  Descriptor stop_;
  std::thread thread_;
};

/// One waiter's interrupt line.
class Sleeper {
 public:
  explicit Sleeper(InterruptThread& thread);

  /// Blocks until the driver's thread has handled an interrupt raised at `time`.
  void block(Clock::time_point time);

 private:
  Descriptor interrupt_;
  Descriptor wake_up_;
};

}  // namespace hostpace::emulated
