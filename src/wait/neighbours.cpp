#include "wait/neighbours.hpp"

#include <algorithm>

#include "wait/free_spin.hpp"

namespace hostpace::wait {
namespace {

// Long enough to span the 100 ms period of a CPU quota.
constexpr Time fade_time = 250ms;
constexpr double highest_price = 4;

// Help hides the stalls that set the price, but works only while the thread stays under its fair share of the core:
// a third, beside two others. So with help, the price climbs steeply as the thread's share passes this.
constexpr double share_at_unit_price = 0.33;

// One stall may be a hiccup. Help hides the stalls that called for it, so it is held for a fixed time.
constexpr double preemptions_for_help = 1.5;
constexpr Time help_length = 2s;

// A nudge costs about one more wake-up, and a change of slice two. In steps shorter than this many wake-ups, that
// takes the thread over its fair share of the core, which is worse than no help.
constexpr double wakeups_for_nudge = 5;
constexpr double wakeups_for_slice = 7;
// Other waiters on the core lose by that cost too, and their wake-ups already do part of the slice's work.
constexpr double wakeups_for_slice_among_waiters = 17;
// In a step shorter than this, a slice costs more than the few nudges that it would save.
constexpr double wakeups_for_slice_anyway = 30;
// Patient nudges come once in a run's time. In a run shorter than this, they cost a full core more than they gain.
constexpr double wakeups_of_run_for_patience = 25;

}  // namespace

double Neighbours::cpu_price() const {
  const double seen = stalled_ / (awake_ + stall_length);
  const double crowding = help_left_ > Time{} ? awake_ / (passed_ - stalled_ + stall_length) / share_at_unit_price : 0;
  // Another waiter's help can hide every stall from this one, while its polling delays that waiter.
  const double least = yielding_.allowed() ? 0 : price_for_no_margin;
  return std::min(std::max({seen, crowding * crowding * crowding, least}), highest_price);
}

bool Neighbours::hardly_waits() const { return waited_ < needed_ * negligible_share; }

Help Neighbours::help(Time run, Time wake_cost) const {
  if (!contended() || needed_ < wake_cost * wakeups_for_nudge * steps_) return {};
  // On a core that waiters fill, prompt help would only take turns from them. With no real work there, so would any.
  const bool may_take_turns = yielding_.knows_of_waiters() || yielding_.allowed();
  const bool slice_is_short = run <= longest_run_for_slice;
  const Help patient{Nudging::patient, slice_is_short && !include_waiters()};
  if (nudges_.spent() || (may_take_turns && yielding_.may_be_saturated())) {
    const bool has_real_work = !may_take_turns || yielding_.has_met_real_work();
    return has_real_work && run > wake_cost * wakeups_of_run_for_patience ? patient : Help{};
  }
  if (include_waiters() && run > longest_run_cutting_in) return patient;
  const double if_needed = include_waiters() ? wakeups_for_slice_among_waiters : wakeups_for_slice;
  const double wakeups = nudges_.are_frequent() ? if_needed : wakeups_for_slice_anyway;
  return {Nudging::prompt, slice_is_short && needed_ >= wake_cost * wakeups * steps_};
}

void Neighbours::record_stall(Time length, bool yielded) {
  stalled_ += length;
  const Yielding::Stall stall = yielding_.record_stall(length, yielded);
  if (stall == Yielding::Stall::real_work) help_left_ = help_length;
  if (stall == Yielding::Stall::preemption) {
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
  needed_ = (needed_ + step.needed) * kept;
  waited_ = (waited_ + step.waited) * kept;
  steps_ = (steps_ + 1) * kept;
  accompanied_ = (accompanied_ + (step.waiters > 1 ? 1 : 0)) * kept;
  yielding_.record_step(step);
  nudges_.record_step(step);

  // Helping a wake-up costs about as much CPU as the wake-up itself.
  help_left_ = std::max(help_left_ - step.length, Time{});
  if (preemptions_ > preemptions_for_help && preempted_ > wake_cost * steps_) help_left_ = help_length;
}

}  // namespace hostpace::wait
