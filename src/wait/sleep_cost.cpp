#include "wait/sleep_cost.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hostpace::wait {
namespace {

// Python steps lost 5 to 9 µs, or up to a fifth of their host time, in virtual machines on Xeons.
constexpr Time most_cost = 15us;
constexpr double most_cost_of_host_time = 0.3;
// Less is not worth a whole core, however short the step.
constexpr Time least_cost = 3us;
// A trial polls through a whole wait. That is worth it only if a sleep could cost this many times what is allowed.
constexpr double worth_trials_from = 1.5;
// Trials that came and went with the host's time would all fall on one kind of step.
constexpr double matters_down_to = 0.7;

// A host's speed and a program's work jump by far more than a sleep costs. So no one difference may pull harder than
// the first of these, and those beyond the second say nothing. Half of a Python loop's differences lay 10 to 20 µs or
// more from their median. Limits that cut off many of them would draw the estimate towards zero, and understate its
// error.
constexpr Time most_pull = 20us;
constexpr Time most_difference = 4 * most_cost;
// The estimate starts as if so many differences had been zero, and then follows about the latest so many.
constexpr int assumed_differences = 3;
constexpr int most_differences = 64;
// Differences that nearly all pull that hard lie on both sides of the estimate, and leave it free to wander.
constexpr Time most_spread = most_pull * 0.9;
constexpr double host_time_gain = 1.0 / 16;
constexpr Time most_host_time_rise = 4us;

constexpr int waits_per_trial_in_doubt = 4;
constexpr int polls_per_trial = 40;
constexpr int sleeps_per_trial = 250;
// The intervals take so many lengths in turn, so that no cycle of the program's fits them.
constexpr unsigned trial_intervals = 4;
constexpr unsigned least_sure_trials = 16;
constexpr double sure_errors = 2;

constexpr Time first_put_off = 1s;
constexpr Time longest_put_off = 64s;
constexpr double put_off_growth = 4;

}  // namespace

Time SleepCost::most() const { return std::min(usual_host_time_ * most_cost_of_host_time, most_cost); }

bool SleepCost::prefers_polling(Time wait, double allowance) {
  before_ = std::exchange(latest_, {});
  const Time bearable = std::max((usual_host_time_ + wait) * allowance, least_cost);
  may_matter_ = std::min(most(), most_cost / worth_trials_from) > bearable * (may_matter_ ? matters_down_to : 1);
  if (!may_matter_) return false;

  const Time error = spread_ / std::sqrt(std::max(differences_, 1));
  const bool in_doubt = trials_ < least_sure_trials || std::chrono::abs(estimate_ - bearable) < error * sure_errors;
  const bool polls = estimate_ - error > bearable && spread_ < most_spread;
  const int interval = in_doubt ? waits_per_trial_in_doubt : polls ? polls_per_trial : sleeps_per_trial;
  latest_.is_trial = ++since_trial_ >= interval + static_cast<int>(trials_ % trial_intervals);
  if (latest_.is_trial) {
    since_trial_ = 0;
    ++trials_;
  }
  return latest_.polls = polls != latest_.is_trial;
}

void SleepCost::record(Time host_time) {
  // It starts low and rises slowly, as a pause in the program is not its usual time.
  usual_host_time_ += std::min((host_time - usual_host_time_) * host_time_gain, most_host_time_rise);
  latest_.host_time = host_time;
  // Only a trial's choice has nothing to do with what the program does next.
  if (latest_.polls != before_.polls && (latest_.is_trial || before_.is_trial))
    add_difference((host_time - before_.host_time) * (latest_.polls ? -1 : 1));
}

bool SleepCost::is_felt(Time budget) const { return std::min(estimate_, most()) > std::max(budget / 2, least_cost); }

void SleepCost::add_difference(Time difference) {
  if (std::chrono::abs(difference) > most_difference) return;
  differences_ = std::min(differences_ + 1, most_differences);
  const Time pull = std::clamp(difference - estimate_, -most_pull, most_pull);
  estimate_ = std::min(estimate_ + pull / (differences_ + assumed_differences), most_cost);
  spread_ += (std::chrono::abs(pull) - spread_) / differences_;
}

bool Rests::begin(SleepCost& site, Time start, Time length, double allowance) {
  if (start < put_off_until_) return false;
  if (SleepCost* last = std::exchange(last_site_, &site)) last->record(start - last_end_);
  return last_polled_ = site.prefers_polling(length, allowance);
}

void Rests::interrupt(Time time) {
  last_site_ = nullptr;
  if (!std::exchange(last_polled_, false)) return;
  const bool has_lasted = time > put_off_until_ + longest_put_off;
  put_off_for_ = has_lasted ? first_put_off : std::clamp(put_off_for_ * put_off_growth, first_put_off, longest_put_off);
  put_off_until_ = time + put_off_for_;
}

}  // namespace hostpace::wait
