// Who else wants this thread's core: nobody, other waiters that hand it back at once, or real work that keeps it.
#pragma once

#include "wait/help.hpp"
#include "wait/yielding.hpp"

namespace hostpace::wait {

/// At this price of CPU, a sleep is timed for its typical lateness, with no margin for a bad one.
inline constexpr double price_for_no_margin = 0.2;

class Neighbours {
 public:
  [[nodiscard]] const Yielding& yielding() const { return yielding_; }
  /// The delay that each unit of CPU time has lately brought on this thread: 0 alone, about 1 per busy neighbour.
  [[nodiscard]] double cpu_price() const;
  /// Whether real work shares the core, or wake-ups lose it often enough to be worth the cost of helping them.
  [[nodiscard]] bool contended() const { return help_left_ > Time{} && !yielding_.crowded(); }
  /// Whether nobody else keeps the core busy while this thread sleeps.
  [[nodiscard]] bool let_core_idle() const { return yielding_.allowed() && !yielding_.crowded(); }
  [[nodiscard]] bool leave_core_free() const { return let_core_idle() && !contended(); }
  /// Whether most waits have lately begun beside another known waiter.
  [[nodiscard]] bool include_waiters() const { return accompanied_ > steps_ / 2; }
  /// Whether waits have lately been a negligible share of the thread's time.
  [[nodiscard]] bool hardly_waits() const;
  /// The most help that this thread's steps are long enough to pay for, before it runs for `run`.
  [[nodiscard]] Help help(Time run, Time wake_cost) const;

  void record_stall(Time length, bool yielded);
  void record_helped_sleep(int nudges, Time run, Time wake_cost) { nudges_.record_sleep(nudges, run, wake_cost); }
  void record_step(const Step& step, Time wake_cost);

 private:
  Yielding yielding_;
  NudgeRation nudges_;
  Time help_left_{};

  // Sums that fade with time.
  Time stalled_{};
  Time awake_{};
  Time passed_{};
  Time needed_{};
  Time waited_{};
  Time preempted_{};
  double preemptions_ = 0;
  double steps_ = 0;
  double accompanied_ = 0;  ///< The steps whose wait began beside another known waiter.
};

}  // namespace hostpace::wait
