// A second chance for a wake-up that did not get the core.
//
// Linux decides who runs when a thread wakes, and then not again until the next tick, milliseconds later. A helper
// thread on the same core, which only wakes and sleeps again, makes it decide anew. The helper starts when it is
// first needed, stays asleep while wake-ups succeed, and ends with the thread it helps. It is woken by a POSIX timer,
// and so needs no descriptor, which a program could close or run out of.
//
// The helper also blocks a signal, and so gives the thread timers that interrupt its core and wake nobody.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <array>
#include <atomic>

#include "wait/help.hpp"
#include "wait/oversleep.hpp"

namespace hostpace::wait {

/// Belongs to one thread.
class Nudger {
 public:
  Nudger() = default;
  Nudger(const Nudger&) = delete;
  Nudger& operator=(const Nudger&) = delete;
  ~Nudger();

  /// Nudges the thread's core a few times from shortly after `due`, or until it is called again. Once awake, the thread
  /// expects to sleep again after `run`. False if there can be no helper.
  bool arm(Time due, Time run, Nudging nudging);

  /// Interrupts the thread's core `count` times, fewer than `most_parts_in_sleep`. False if it cannot, or if the thread
  /// has asked too seldom so far to be worth a helper.
  bool interrupt(Time interval, int count);

  /// The thread has the core. Nudges are put off and not cancelled: a thread that loses the core inside CUDA may hold
  /// a lock that every other thread needs.
  void postpone();

  /// Also forgets those that there have been.
  void cancel();

  /// How many nudges there have been since this was last asked.
  int take_count() { return count_.exchange(0, std::memory_order_relaxed); }

  /// Call in the child of a fork, which has neither the helper nor its timer.
  void forget() { state_ = State::absent; }

 private:
  enum class State { absent, running, impossible };

  static void* keep_waking(void* nudger);
  bool start();
  bool has_helper();
  void end_helper();
  void nudge_from(Time first);

  State state_ = State::absent;
  pthread_t helper_{};
  int cpu_ = -1;
  int interrupts_asked_ = 0;
  Time run_{};
  Time interval_{};
  Time first_nudge_{};
  std::atomic<int> timer_{0};
  std::array<std::atomic<int>, most_parts_in_sleep - 1> unheard_timers_{};
  std::atomic<int> nudges_left_{0};
  std::atomic<int> count_{0};
  std::atomic<bool> stop_{false};
};

}  // namespace hostpace::wait
