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
constexpr Time least_cost = 2500ns;
constexpr double bearable_of_allowance = 1.5;

// A host's speed jumps by far more than a sleep costs, so no one difference may pull harder than this.
constexpr Time most_pull = 8us;
// The estimate starts as if so many differences had been zero, and then follows about the latest so many.
constexpr int assumed_differences = 4;
constexpr int most_differences = 64;

// Primes, which no cycle of the program's is likely to share.
constexpr int waits_per_trial_in_doubt = 5;
constexpr int waits_per_trial = 251;
constexpr int least_sure_differences = 12;
constexpr double sure_errors = 2;

}  // namespace

bool SleepCost::prefers_polling(Time wait, double allowance) {
  const Time bearable = std::max((last_host_time_ + wait) * allowance * bearable_of_allowance, least_cost);
  if (std::min(last_host_time_ * most_cost_of_host_time, most_cost) <= bearable) return false;

  const bool in_doubt = differences_ < least_sure_differences ||
                        std::chrono::abs(estimate_ - bearable) * std::sqrt(differences_) < spread_ * sure_errors;
  const bool is_trial = since_trial_ >= (in_doubt ? waits_per_trial_in_doubt : waits_per_trial);
  since_trial_ = is_trial ? 1 : since_trial_ + 1;
  return (estimate_ > bearable) != is_trial;
}

bool SleepCost::is_felt(Time budget) const { return estimate_ > std::max(budget / 2, least_cost); }

void SleepCost::record(Time host_time, bool slept) {
  const Time before = std::exchange(last_host_time_, host_time);
  if (std::exchange(last_slept_, slept) != slept) add_difference(slept ? host_time - before : before - host_time);
}

void SleepCost::add_difference(Time difference) {
  differences_ = std::min(differences_ + 1, most_differences);
  const Time pull = std::clamp(difference - estimate_, -most_pull, most_pull);
  estimate_ += pull / (differences_ + assumed_differences);
  spread_ += (std::chrono::abs(pull) - spread_) / differences_;
}

}  // namespace hostpace::wait
