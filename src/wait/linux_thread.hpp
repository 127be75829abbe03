// The calling thread, for the length of one wait. Whatever sleeping changes about it is put back.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "wait/giving_way.hpp"
#include "wait/latest_waiters.hpp"
#include "wait/neighbours.hpp"
#include "wait/nudge.hpp"

namespace hostpace::wait {

class LinuxThread {
 public:
  explicit LinuxThread(Nudger& nudger) : nudger_(nudger) {}
  LinuxThread(const LinuxThread&) = delete;
  LinuxThread& operator=(const LinuxThread&) = delete;
  ~LinuxThread() { leave(); }

  static Time now() { return wait::now(); }
  static Time cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
  static void relax() { wait::relax(); }
  /// The least time for which the scheduler lets a busy thread keep a core.
  static Time slice();
  static void yield();
  static bool was_switched_out();

  /// The first call counts this thread among them, until it leaves.
  int waiters();
  Fellows fellows();
  void sleep_until(Time due, Help help, Time run);
  bool set_interrupts(Time interval, int count) { return nudger_.interrupt(interval, count); }
  int nudges() { return nudger_.take_count(); }
  void cancel_nudges();
  void settle();
  /// Settles, and is no longer counted among the waiters.
  void leave();

 private:
  Nudger& nudger_;
  std::atomic<int>* waiters_ = nullptr;
  LatestWaiter* fellow_on_ = nullptr;
  std::optional<long> slack_;           ///< The timer slack found, once it has been read.
  std::optional<std::uint64_t> slice_;  ///< The scheduler slice found, while it is shortened.
  bool slack_is_lowered_ = false;
  bool follows_another_process_ = false;
  bool nudged_ = false;
};

}  // namespace hostpace::wait
