// One core's queue under Linux's EEVDF scheduler, as in 6.18, for threads of equal weight.
#pragma once

#include <vector>

#include "gpu/costs.hpp"

namespace hostpace {

/// What the scheduler keeps of a thread. Its times are virtual: they advance only while the thread runs.
struct Scheduled {
  Micros runtime = 0;
  Micros deadline = 0;
  Micros lag = 0;          ///< The CPU time that it was owed when it left a queue.
  Micros short_slice = 0;  ///< What it has asked for while it sleeps, if anything.
  /// Asleep, but left in the queue until the others have made up for what it took.
  bool delayed = false;
};

class RunQueue {
 public:
  explicit RunQueue(Micros tick);

  /// Null on an idle core.
  [[nodiscard]] Scheduled* running() const { return running_; }
  /// With the one that runs, and those that are delayed.
  [[nodiscard]] const std::vector<Scheduled*>& queued() const { return queued_; }

  void charge(Micros time) { unbooked_ += time; }
  /// A thread wakes, or is moved here. It may take the core at once.
  void add(Scheduled& thread);
  /// It must not be running.
  void remove(Scheduled& thread);
  /// These two are deeds of the running thread.
  void sleep();
  void yield();
  /// The running thread keeps the core unless its slice is used up.
  void tick();
  /// Ends the running thread's turn, as a nudge does. It may be picked again.
  void choose_again();

 private:
  [[nodiscard]] Micros mean_runtime() const;
  [[nodiscard]] bool is_eligible(const Scheduled& thread) const;
  [[nodiscard]] Scheduled* first_in_line() const;
  /// Adds what was charged to the running thread's runtime. Returns whether its turn is over.
  bool book_time();
  void place(Scheduled& thread);
  void take_out(Scheduled& thread);

  Micros slice_;
  std::vector<Scheduled*> queued_;
  Scheduled* running_ = nullptr;
  Micros turn_ends_ = 0;
  Micros unbooked_ = 0;
};

}  // namespace hostpace
