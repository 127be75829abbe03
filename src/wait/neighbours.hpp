// Who else wants this thread's core: nobody, other waiters that hand it back at once, or real work that keeps it.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

/// Losing the core for longer than this means that something ran for a scheduler slice; those start at 0.7 ms.
inline constexpr Time stall_length = 500us;

/// At this price of CPU, a sleep is timed for its typical lateness, with no margin for a bad one.
inline constexpr double price_for_no_margin = 0.2;

/// What is done so that a thread gets the core when it wakes. Each does more than the one before, and costs more CPU.
enum class Help { none, nudge, nudge_and_slice };

class Neighbours {
 public:
  /// Whether a yield is worth its risk. Beside real work, each one costs a scheduler tick.
  [[nodiscard]] bool may_yield() const { return yield_credit_ > Time{}; }
  /// Whether the core is shared with other waiters only, so that polling should yield to them.
  [[nodiscard]] bool crowded() const;
  /// The delay that each unit of CPU time has lately brought on this thread: 0 alone, about 1 per busy neighbour.
  [[nodiscard]] double cpu_price() const;
  /// Whether wake-ups lose the core often enough to be worth the cost of helping them.
  [[nodiscard]] bool contended() const { return help_left_ > Time{} && !crowded(); }
  /// The most help that this thread's steps are long enough to pay for.
  [[nodiscard]] Help help(Time wake_cost) const;

  void record_stall(Time length, bool yielded);

  struct Step {
    Time ended;        ///< On the monotonic clock.
    Time length;       ///< Since the wait before ended.
    Time awake;        ///< The part of that spent neither asleep nor stalled.
    Time yielding;     ///< Spent in yields that came back promptly.
    Time handed_over;  ///< The part of that in which another thread ran.
  };
  void record_step(const Step& step, Time wake_cost);

 private:
  static constexpr Time most_yield_credit = 6ms;

  Time yield_credit_ = most_yield_credit;
  Time help_left_{};
  double handed_over_ = 0;
  bool throttled_ = false;

  // Sums that fade with time.
  Time stalled_{};
  Time awake_{};
  Time passed_{};
  Time preempted_{};
  double preemptions_ = 0;
  double steps_ = 0;
};

}  // namespace hostpace::wait
