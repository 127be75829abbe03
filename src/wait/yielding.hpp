// Whether to yield. Among other waiters nothing is faster; beside real work, each yield costs a scheduler slice.
#pragma once

#include <cstdint>
#include <optional>

#include "wait/time.hpp"

namespace hostpace::wait {

/// Losing the core for longer than this means that something ran for a scheduler slice; those start at 0.7 ms.
inline constexpr Time stall_length = 500us;

/// From the end of one wait to the end of the next.
struct Step {
  Time ended;  ///< On the monotonic clock.
  Time length;
  Time needed;         ///< What it would have taken on a core of its own, as far as is known.
  Time waited;         ///< The wait's part of that.
  Time host;           ///< What the thread usually spends of it outside the wait.
  Time awake;          ///< The part spent neither asleep nor stalled.
  Time yielding;       ///< Spent in yields that came back promptly.
  Time handed_over;    ///< The part of that in which another thread ran.
  Time slice;          ///< The least time for which the scheduler lets real work keep the core.
  int waiters;         ///< How many threads were known to be waiting on the core when the wait began.
  bool follows_pause;  ///< The program did something else for far longer than usual, so the length says nothing.

  [[nodiscard]] bool passes_multiple_of(Time period) const {
    return static_cast<std::int64_t>(ended / period) != static_cast<std::int64_t>((ended - length) / period);
  }
};

class Yielding {
 public:
  [[nodiscard]] bool allowed() const { return credit_ > Time{}; }
  /// Whether the core is shared with other waiters only, so that polling should yield to them.
  [[nodiscard]] bool crowded() const;
  /// Whether steps are as slow as they would be on a core that waiters like this one keep full.
  [[nodiscard]] bool may_be_saturated() const { return may_be_saturated_; }
  /// Whether another waiter has lately been counted on the core.
  [[nodiscard]] bool knows_of_waiters() const { return waiters_ > 1; }
  /// Whether yielding has stopped, and steps are clearly faster for it.
  [[nodiscard]] bool has_met_real_work() const;
  /// The longest that a yield may take without counting as a stall.
  [[nodiscard]] Time longest_handover(Time host, Time slice) const;

  enum class Stall {
    throttling,  ///< A CPU quota.
    preemption,  ///< Someone took the core.
    handover,    ///< A slow yield.
    real_work,   ///< One slow yield too many.
  };
  Stall record_stall(Time length, bool yielded);
  void record_step(const Step& step);

 private:
  static constexpr Time most_credit = 6ms;

  /// The mean of recent steps.
  struct Pace {
    Time mean{};
    double steps = 0;
    void add(Time step);
  };
  void consider_yielding_again(const Step& step);

  /// How much more time yielding may lose.
  Time credit_ = most_credit;
  /// For so long, yielding is judged by the pace that it keeps and not by how long each yield takes.
  Time trust_left_{};
  Time alone_for_{};
  std::optional<Time> early_retry_at_;
  Pace host_;
  Pace waited_;
  Pace with_yields_;
  Pace without_yields_;  ///< In the latest spell.
  Time pace_before_try_{};
  double handed_over_ = 0;
  double waiters_ = 0;  ///< The most that were lately seen on the core.
  int periods_between_tries_ = 1;
  int tries_left_ = 0;
  bool was_allowed_ = true;  ///< When the step began.
  bool has_long_steps_ = false;
  bool throttled_ = false;
  bool may_be_saturated_ = false;
};

}  // namespace hostpace::wait
