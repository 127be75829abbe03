#include "wait/yielding.hpp"

#include <algorithm>

namespace hostpace::wait {
namespace {

// Longer than a few neighbours' slices: the work of a CPU quota, which no wake-up can beat and yielding feeds.
constexpr Time throttle_length = 20ms;

// Yielding may lose this share of the time before it stops. Among waiters it gains so much that it is worth more.
constexpr double loss_share = 0.004;
constexpr double loss_share_in_crowd = 0.03;
// It is then tried again when the clock passes a multiple of the period. Waiters on a core that stopped together so try
// together, and none meets another still spinning.
constexpr Time retry_period = 1s;
constexpr Time retry_credit = 1ms;
// A thread that had its core to itself for this long has most likely met a passing job. Its sleeps would leave the core
// to cool until the next period, so it also tries once after this pause.
constexpr Time long_alone = 500ms;
constexpr Time passing_job = 100ms;

constexpr double handed_over_gain = 1.0 / 16;
constexpr double crowded_share = 0.1;

// A neighbour that takes little of the time offered to it is no reason to stay awake.
constexpr Time long_yielding = 100us;
constexpr double least_handed_over = 0.05;

// A yield to other waiters lasts for all their host work. They are taken to be like this one, and at most so many.
constexpr double most_waiters = 10;
// Linux does not take yielding threads strictly in turn, so each of those that are known counts so many times.
constexpr double turns_of_waiter = 3;
constexpr double waiters_kept = 0.99;
constexpr double handover_of_slice = 0.9;

// With much host work they keep the core for as long as real work does, and only the pace tells them apart. If steps
// were hardly slower while yielding, it starts again at the next multiple of this period, and is trusted for a while.
constexpr Time trust_period = 16ms;
constexpr Time trust_length = 4s;
constexpr double hardly_slower = 1.15;
// A thread that sees no other waiter is more likely beside real work, where each try costs it several ticks.
constexpr double clearly_faster = 0.9;
// One who yields among waiters that have stopped is starved, and its pace misleads. So it tries a few times anyway.
constexpr int tries_among_waiters = 3;
constexpr double surely_among_waiters = 0.5;
// Beside real work such a try loses tens of milliseconds. So each doubles the time to the next, up to so many periods,
// until steps become this much shorter, as they do when a neighbour has gone.
constexpr int most_periods_between_tries = 8;
constexpr double neighbour_gone = 0.75;
// Host work is long from so many slices on. Waiters that know of each other then do better to give way than to yield.
constexpr double slices_in_long_work = 2;
// Others gain by yielding only once their steps have fallen out of phase, if their waits are at least this much of that
// work. Such steps differ by more than the usual credit.
constexpr double least_wait_of_long_work = 0.25;
constexpr double first_steps_in_credit = 0.5;
constexpr Time most_first_credit = 20ms;
constexpr double most_steps_in_credit = 4;
constexpr double least_steps_trusted = 200;
constexpr double least_steps_in_long_pace = 8;
// A try ends with its slowest steps, so only this much slower is a sign of real work, and only among few waiters.
constexpr double clearly_slower = 1.3;
constexpr double most_waiters_seen_through = 3;
constexpr double least_steps_in_pace = 3;
constexpr double most_steps_in_pace = 16;

}  // namespace

void Yielding::Pace::add(Time step) {
  steps = std::min(steps + 1, most_steps_in_pace);
  mean += (step - mean) / steps;
}

bool Yielding::crowded() const { return allowed() && handed_over_ > crowded_share; }

bool Yielding::has_met_real_work() const {
  return !allowed() && waiters_ <= most_waiters_seen_through && without_yields_.steps >= least_steps_in_pace &&
         with_yields_.mean > without_yields_.mean * clearly_slower;
}

Time Yielding::longest_handover(Time host, Time slice) const {
  const double turns = std::max(most_waiters, waiters_ * turns_of_waiter);
  if (trust_left_ > Time{}) return std::max(throttle_length, host * turns);
  return std::max(stall_length, std::min(host * turns, slice * handover_of_slice));
}

Yielding::Stall Yielding::record_stall(Time length, bool yielded) {
  if (length > throttle_length) {
    throttled_ = true;
    credit_ = {};
    return Stall::throttling;
  }
  if (!yielded) return Stall::preemption;
  credit_ -= length;
  return allowed() ? Stall::handover : Stall::real_work;
}

void Yielding::record_step(const Step& step) {
  host_.add(step.host);
  waited_.add(step.waited);
  waiters_ = std::max<double>(step.waiters, waiters_ * waiters_kept);
  handed_over_ += ((step.handed_over > Time{} ? 1 : 0) - handed_over_) * handed_over_gain;
  const bool in_vain = step.yielding > long_yielding && step.handed_over < step.yielding * least_handed_over;
  if (in_vain) handed_over_ = -1;

  if (was_allowed_) {
    const bool trusted = trust_left_ > Time{};
    if (!step.follows_pause) with_yields_.add(step.length);
    if (trusted && !step.follows_pause)
      credit_ += std::min(without_yields_.mean, step.host * most_waiters) - step.length;
    const double share = crowded() && !trusted ? loss_share_in_crowd : loss_share;
    const Time long_step = allowed() && trusted && has_long_steps_ ? without_yields_.mean : Time{};
    // A try with long steps is trusted for a number of them, however short they become.
    trust_left_ = allowed() ? trust_left_ - std::max(step.length, long_step) : Time{};
    const Time kept = long_step * most_steps_in_credit;
    if (allowed()) credit_ = std::min(credit_ + step.length * share, std::max(most_credit, kept));
    if (allowed() && !trusted) periods_between_tries_ = 1;
    if (allowed() && !trusted && handed_over_ > surely_among_waiters) tries_left_ = tries_among_waiters;
    if (!allowed()) without_yields_ = {};
    if (!allowed()) early_retry_at_ = alone_for_ >= long_alone ? std::optional{step.ended + passing_job} : std::nullopt;
    alone_for_ = allowed() && !crowded() ? alone_for_ + step.length : Time{};
  } else {
    if (!step.follows_pause) without_yields_.add(step.length);
    consider_yielding_again(step);
  }
  was_allowed_ = allowed();
}

void Yielding::consider_yielding_again(const Step& step) {
  if (early_retry_at_ && step.ended >= *early_retry_at_) {
    throttled_ = false;
    credit_ = retry_credit;
    return;
  }
  if (throttled_) {
    throttled_ = !step.passes_multiple_of(retry_period);
    return;
  }
  const Time pace = without_yields_.mean;
  may_be_saturated_ =
      without_yields_.steps >= least_steps_in_pace && pace > step.slice && pace < step.host * most_waiters;
  if (without_yields_.steps >= most_steps_in_pace && pace < pace_before_try_ * neighbour_gone)
    periods_between_tries_ = 1;
  if (may_be_saturated_ && host_.mean > step.slice && without_yields_.steps < least_steps_in_long_pace) return;
  const bool retries = step.passes_multiple_of(retry_period * (may_be_saturated_ ? periods_between_tries_ : 1));
  const bool hopeful =
      tries_left_ > 0 || with_yields_.mean < pace * (step.waiters > 1 ? hardly_slower : clearly_faster);
  const bool has_long_work = host_.mean > step.slice * slices_in_long_work;
  const bool may_gain = may_be_saturated_ && !(has_long_work && knows_of_waiters());
  if (may_gain && (retries || (hopeful && step.passes_multiple_of(trust_period)))) {
    tries_left_ = std::max(tries_left_ - 1, 0);
    if (retries) periods_between_tries_ = std::min(2 * periods_between_tries_, most_periods_between_tries);
    pace_before_try_ = pace;
    has_long_steps_ = has_long_work && waited_.mean > host_.mean * least_wait_of_long_work;
    credit_ = has_long_steps_ ? std::clamp(pace * first_steps_in_credit, most_credit, most_first_credit) : most_credit;
    trust_left_ = std::max(trust_length, has_long_steps_ ? pace * least_steps_trusted : Time{});
    with_yields_ = {};
  } else if (retries) {
    credit_ = retry_credit;
  }
}

}  // namespace hostpace::wait
