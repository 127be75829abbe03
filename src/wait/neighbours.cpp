#include "wait/neighbours.hpp"

#include <algorithm>
#include <cstdint>

namespace hostpace::wait {
namespace {

// Long enough to span the 100 ms period of a CPU quota.
constexpr Time fade_time = 250ms;
constexpr double highest_price = 4;

// Help hides the stalls that set the price, but works only while the thread stays under its fair share of the core:
// a third, beside two others. So with help, the price climbs steeply as the thread's share passes this.
constexpr double share_at_unit_price = 0.2;

// Longer than a few neighbours' slices: the work of a CPU quota, which no wake-up can beat and yielding feeds.
constexpr Time throttle_length = 20ms;

// Yielding may lose this share of the time to stalls before it stops. It is then tried again each time the clock
// passes a multiple of the period. All waiters on a core so try together, and none meets another still spinning.
constexpr double yield_loss_share = 0.03;
constexpr Time yield_retry_period = 1s;
constexpr Time yield_retry_credit = 1ms;

constexpr double handed_over_gain = 1.0 / 16;
constexpr double crowded_share = 0.1;

// A neighbour that takes little of the time offered to it is no reason to stay awake.
constexpr Time long_yielding = 100us;
constexpr double least_handed_over = 0.05;

// One or two stalls may be a hiccup. Help hides the stalls that called for it, so it is held for a fixed time.
constexpr double preemptions_for_help = 2.5;
constexpr Time help_length = 2s;

// A nudge costs about one more wake-up, and a change of slice two. In steps shorter than this many wake-ups, that
// takes the thread over its fair share of the core, which is worse than no help.
constexpr double wakeups_for_nudge = 5;
constexpr double wakeups_for_slice = 12;

std::int64_t retry_periods(Time clock) { return static_cast<std::int64_t>(clock / yield_retry_period); }

}  // namespace

bool Neighbours::crowded() const { return may_yield() && handed_over_ > crowded_share; }

double Neighbours::cpu_price() const {
  const double seen = stalled_ / (awake_ + stall_length);
  const double crowding = help_left_ > Time{} ? awake_ / (passed_ - stalled_ + stall_length) / share_at_unit_price : 0;
  // Another waiter's help can hide every stall from this one, while its polling delays that waiter.
  const double least = may_yield() ? 0 : price_for_no_margin;
  return std::min(std::max({seen, crowding * crowding * crowding, least}), highest_price);
}

Help Neighbours::help(Time wake_cost) const {
  const Time running = passed_ - stalled_;
  if (!contended() || running < wake_cost * wakeups_for_nudge * steps_) return Help::none;
  return running < wake_cost * wakeups_for_slice * steps_ ? Help::nudge : Help::nudge_and_slice;
}

void Neighbours::record_stall(Time length, bool yielded) {
  stalled_ += length;
  if (length > throttle_length) {
    throttled_ = true;
    yield_credit_ = {};
  } else if (yielded) {
    yield_credit_ -= length;
  } else {
    preempted_ += length;
    preemptions_ += 1;
  }
}

void Neighbours::record_step(const Step& step, Time wake_cost) {
  const double kept = fade_time / (fade_time + step.length);
  stalled_ *= kept;
  preempted_ *= kept;
  preemptions_ *= kept;
  awake_ = (awake_ + step.awake) * kept;
  passed_ = (passed_ + step.length) * kept;
  steps_ = (steps_ + 1) * kept;
  handed_over_ += ((step.handed_over > Time{} ? 1 : 0) - handed_over_) * handed_over_gain;
  const bool yielded_in_vain = step.yielding > long_yielding && step.handed_over < step.yielding * least_handed_over;
  if (yielded_in_vain) handed_over_ = -1;

  if (may_yield()) {
    yield_credit_ = std::min(yield_credit_ + step.length * yield_loss_share, most_yield_credit);
  } else if (retry_periods(step.ended) != retry_periods(step.ended - step.length)) {
    if (!throttled_) yield_credit_ = yield_retry_credit;
    throttled_ = false;
  }

  // Helping a wake-up costs about as much CPU as the wake-up itself.
  help_left_ = std::max(help_left_ - step.length, Time{});
  if (preemptions_ > preemptions_for_help && preempted_ > wake_cost * steps_) help_left_ = help_length;
}

}  // namespace hostpace::wait
