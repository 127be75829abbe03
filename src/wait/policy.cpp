#include "wait/policy.hpp"

#include <algorithm>
#include <cmath>

namespace hostpace::wait {
namespace {

constexpr Time sleep_cap = 1ms;
constexpr double sleep_cap_of_elapsed = 1.0 / 16;

// A timer nearer than this has expired before the thread is off the core.
constexpr Time shortest_sleep = 5us;

// Waking later than the median would leave too few ends seen to follow a change.
constexpr double latest_quantile = 0.5;

// At this price of CPU, a sleep is timed for its typical lateness, with no margin for a bad one.
constexpr double price_for_no_margin = 0.2;

// Polling with nothing to wait for is planned again after this, as naps become affordable with time.
constexpr Time shortest_poll = 20us;
constexpr double poll_of_elapsed = 0.25;

/// How to watch a stretch of time in which the wait may end at any moment.
struct Watch {
  double quantile;  ///< When polling: the share of waits that may be over by the first look.
  Time period;      ///< When napping: the time between looks. Zero to poll.
};

// For ends spread evenly over `width`, polling from quantile q makes a wait late by q²·width/2 and burns
// (1-q)²·width/2; a look every p makes it late by p/2 and burns wake_cost·width/2p. Each is set as late as the
// budget allows, but no later than the CPU saved is worth, and no earlier than contention makes best.
Watch choose_watch(const Situation& situation, Time width, Time budget) {
  const Time wake_cost = situation.oversleep.wake_cost();
  const double least_price = situation.neighbours.cpu_price();
  const double most_price = std::max({1.0, situation.allowance / default_allowance, least_price});
  const auto period_at = [&](double price) { return Time{std::sqrt(price * wake_cost.count() * width.count())}; };

  const double affordable = std::sqrt(2 * budget / std::max(width, Time{1}));
  const double quantile = std::min(std::max(affordable, least_price / (1 + least_price)), latest_quantile);
  const Time period = std::clamp(2 * budget, period_at(least_price), period_at(most_price));

  const bool naps_are_cheaper =
      period >= wake_cost + shortest_sleep && wake_cost < period * (1 - quantile) * (1 - quantile);
  return naps_are_cheaper ? Watch{0, period} : Watch{quantile, {}};
}

/// How long before its aim a sleep must be set to end, if it may be `tolerance` late.
Time margin(const Situation& situation, Time aim, Time tolerance) {
  const Oversleep::Estimate& late = situation.oversleep.at(aim);
  const double caution = std::max(0.0, 1 - situation.neighbours.cpu_price() / price_for_no_margin);
  return late.typical + std::max(late.high - late.typical - tolerance, Time{}) * caution;
}

}  // namespace

Time longest_sleep(Time elapsed) { return std::max(sleep_cap, elapsed * sleep_cap_of_elapsed); }

Move next_move(const Situation& situation) {
  const auto& [elapsed, host_time, allowance, window, oversleep, neighbours] = situation;
  const auto budget_at = [&situation](Time time) { return (time + situation.host_time) * situation.allowance; };
  const Time cap = longest_sleep(elapsed);

  // Among other waiters, polling costs nothing that they could use, but each wake-up delays one of them.
  const bool crowded = neighbours.crowded();
  const Move::Kind poll = crowded ? Move::Kind::yield : Move::Kind::spin;
  const auto may_sleep_at = [&](Time time) {
    return crowded ? budget_at(time) >= situation.oversleep.wake_cost()
                   : situation.allowance > 0 || situation.neighbours.cpu_price() > price_for_no_margin;
  };

  // Past every window, or ahead of one that may have moved, only the time so far hints at the time to come.
  Time width = elapsed;
  if (window) {
    const Time budget = budget_at(window->first());
    const Watch watch = crowded ? Watch{} : choose_watch(situation, window->width(), budget);
    const Time opens = window->quantile(watch.quantile) + watch.period / 2 - window->head_start();
    if (opens > elapsed + watch.period && may_sleep_at(opens)) {
      const Time aim = std::min(opens - elapsed, cap);
      const Time length = aim - margin(situation, aim, std::max(budget, watch.period / 2));
      return length >= shortest_sleep ? Move{Move::Kind::leap, length, aim} : Move{poll, aim, aim};
    }
    if (window->head_start() == Time{} || elapsed >= window->first()) width = window->width();
  }

  const Watch watch = choose_watch(situation, width, budget_at(elapsed));
  const bool naps_disturb = crowded && watch.period * 2 > budget_at(elapsed) && window;
  if (watch.period > Time{} && !naps_disturb) {
    const Time aim = std::min(watch.period, cap);
    return {Move::Kind::nap, std::max(aim - oversleep.at(aim).typical, shortest_sleep), aim};
  }
  const Time length = std::max(shortest_poll, elapsed * poll_of_elapsed);
  return {poll, window ? std::min(length, window->closes() - elapsed) : length, {}};
}

}  // namespace hostpace::wait
