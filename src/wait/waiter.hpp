// All that the wait keeps for one thread.
//
// It is on the heap, and made at the thread's first wait. A preloaded library's thread-local storage would come out of
// the stack of every thread in the program.
#pragma once

#include <optional>

#include "wait/launch_queue.hpp"
#include "wait/linux_thread.hpp"
#include "wait/loop.hpp"
#include "wait/sites.hpp"

namespace hostpace::wait {

struct Waiter;

/// A wait of the calling thread that has begun. Destroying it puts back what sleeping has changed.
struct Ongoing {
  Ongoing(Waiter& waiter, const void* site, Time start);

  LinuxThread thread;
  Wait<LinuxThread> wait;
};

/// What a thread has learned in one of the situations that a launcher may put it in by turns.
struct Learning {
  Experience experience;
  Sites sites;
  unsigned situation = 0;
  Learning* next = nullptr;
};

struct Waiter {
  Waiter() = default;
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter();

  Learning first;
  Learning* learning = &first;
  Nudger nudger;
  LaunchQueue launch_queue;
  std::optional<Ongoing> in_driver;
  bool stage_is_over = false;  ///< The driver's call has returned, and its wait is yet to be learned from.

  void end_stage();
  /// Goes on from what was learned when the thread was last in this situation. It begins in number zero.
  void enter(unsigned situation);
};

/// The calling thread's. Null only when memory has run out.
Waiter* own_waiter();

/// Keeps a plug-in that holds this library from being unloaded, as threads and the driver go on calling its code.
void stay_loaded();

}  // namespace hostpace::wait
