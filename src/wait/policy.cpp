#include "wait/policy.hpp"

#include <algorithm>
#include <cmath>

namespace hostpace::wait {
namespace {

constexpr Time sleep_cap = 1ms;
constexpr double sleep_cap_of_elapsed = 1.0 / 16;

// Cooled caches and late timers cost each step about this share of a wake-up's time, unplanned. In short steps that
// is most of the budget, so only a small part of it is planned for. A sleep's margin gives away no more than that part.
constexpr double unplanned_of_wakeup = 0.4;
constexpr double least_planned_share = 0.05;
// Forecasts from a few waits are a little later than they mean to be.
constexpr double most_planned_share = 0.8;

// Where wake-ups are so dear that keeping a core warm would take more of it than this, it is left to idle.
constexpr double most_cpu_for_warmth = 0.12;

// Where a sleep slows the code after it, being awake this long before the usual end won back up to 3 µs.
constexpr Time warm_up = 20us;

// A timer nearer than this has expired before the thread is off the core.
constexpr Time shortest_sleep = 5us;
constexpr double most_period_stretch = 1.4;

// Beside real work a sleep also switches to the neighbour and back, and costs as much as this many plain wake-ups.
constexpr double wakeups_in_busy_sleep = 3;

// Waking later than this would leave too few ends seen to follow a change.
constexpr double latest_quantile = 0.7;

// Misses that were planned for look just like waits that have become far shorter. A look halfway tells them apart,
// and is taken as often as it can be for this share of a core.
constexpr double cpu_for_checks = 0.007;
constexpr double least_miss_chance = 0.15;
// A probe's last look is as late as can tell the two apart. It is taken in waits as long as this many wake-ups.
constexpr double wakeups_for_probe = 40;

// A window that this many waits have not reached may be out of date. Sleeps towards it are kept to a share of the
// time so far, in case this wait is only a straggler of an earlier window.
constexpr int waits_until_stale = 8;
constexpr double stale_sleep_of_elapsed = 0.5;

// Polling with nothing to wait for is planned again after this, as naps become affordable with time.
constexpr Time shortest_poll = 20us;
constexpr double poll_of_elapsed = 0.25;

// Among other waiters, a wake-up breaks into one's host work and spoils their turns, unless that work is this rare.
constexpr double most_host_time_for_sleep = 1.0 / 8;

// In a throng each waiter sleeps this long for every waiter, so that their wake-ups leave most of the core free.
constexpr Time sleep_per_waiter = 12us;

/// How to watch a stretch of time in which the wait may end at any moment.
struct Watch {
  double quantile;  ///< When polling: the share of waits that may be over by the first look.
  Time period;      ///< When napping: the time between looks. Zero to poll.
};

/// Whether polling could start late, or would have to start now.
enum class Start { late, now };

/// What a sleep must save in polling, to be worth taking.
Time cost_of_sleep(const Situation& situation) {
  return situation.oversleep.wake_cost() * (situation.neighbours.contended() ? wakeups_in_busy_sleep : 1);
}

// For ends spread evenly over `width`, polling from quantile q makes a wait late by q²·width/2 and burns
// (1-q)²·width/2; a look every p makes it late by p/2 and burns wake_cost·width/2p. Each is set as late as the
// budget allows, but no later than the CPU saved is worth, and no earlier than contention makes best.
Watch choose_watch(const Situation& situation, Time width, Time budget, Start start = Start::late) {
  const Time wake_cost = cost_of_sleep(situation);
  const double least_price = situation.neighbours.cpu_price();
  const double most_price = std::max({1.0, situation.allowance / default_allowance, least_price});
  const auto period_at = [&](double price) { return Time{std::sqrt(price * wake_cost.count() * width.count())}; };

  const auto quantile_at = [](double price) { return price / (1 + price); };

  const double affordable = std::sqrt(2 * budget / std::max(width, Time{1}));
  const double quantile =
      std::min(std::clamp(affordable, quantile_at(least_price), quantile_at(most_price)), latest_quantile);
  Time period = std::clamp(2 * budget, period_at(least_price), period_at(most_price));
  // Polling would cost far more than naps that are a little too long.
  const Time least_period = wake_cost + shortest_sleep;
  if (start == Start::late && period * most_period_stretch >= least_period) period = std::max(period, least_period);

  const double polled = start == Start::now ? 1 : (1 - quantile) * (1 - quantile);
  const bool naps_are_cheaper = period >= least_period && wake_cost < period * polled;
  return naps_are_cheaper ? Watch{0, period} : Watch{quantile, {}};
}

/// How long before its aim a sleep must be set to end, if it may be `tolerance` late.
Time margin(const Situation& situation, Time aim, Time tolerance) {
  const Oversleep::Estimate& late = situation.oversleep.at(aim);
  const double price = situation.neighbours.cpu_price();
  // Waking early in case another thread is in the way only means polling when it is not.
  if (price >= price_for_no_margin) return late.low + (late.typical - late.low) / (1 + 2 * price);
  const double caution = 1 - price / price_for_no_margin;
  return late.typical + std::max(late.high - late.typical - tolerance, Time{}) * caution;
}

/// How late a wait of this length may be seen to end, on average.
Time budget_at(const Situation& situation, Time length) { return (length + situation.host_time) * situation.allowance; }

/// The part of a budget which a forecast may spend.
Time planned_part(const Situation& situation, Time budget) {
  const Time unplanned = situation.oversleep.wake_cost() * unplanned_of_wakeup;
  return std::max(budget * most_planned_share - unplanned, budget * least_planned_share);
}

Move::Kind polling(const Situation& situation) {
  return situation.neighbours.yielding().crowded() ? Move::Kind::yield : Move::Kind::spin;
}

bool keeps_turns(const Situation& situation, Time length) {
  return situation.neighbours.yielding().crowded() && situation.host_time > length * most_host_time_for_sleep;
}

bool may_sleep_at(const Situation& situation, Time length) {
  if (keeps_turns(situation, length)) return false;
  // Among other waiters, polling costs nothing that they could use, but each wake-up delays one of them.
  if (situation.neighbours.yielding().crowded()) return budget_at(situation, length) >= situation.oversleep.wake_cost();
  return situation.allowance > 0 || situation.neighbours.cpu_price() > price_for_no_margin;
}

/// How far ahead to look next, on the way to a first look at `opens`.
Time aim_towards(const Situation& situation, Time opens) {
  const Time elapsed = situation.elapsed;
  const Time longest = longest_sleep(elapsed);
  const bool stale = situation.window->waits_since >= waits_until_stale && elapsed > shortest_poll;
  return std::min(opens - elapsed, stale ? std::min(elapsed * stale_sleep_of_elapsed, longest) : longest);
}

/// Whether to look halfway to a first look at `opens`, which `miss_chance` of waits are meant to beat.
bool checks_halfway(const Situation& situation, Time opens, double miss_chance) {
  const Window& window = *situation.window;
  // Short waits that come between long ones never miss twice running, but make many misses in all.
  const int misses = std::max(window.misses, 2 * window.unseen >= window.count ? 1 : 0);
  double chance = 1;
  for (int miss = 0; miss < misses; ++miss) chance *= std::max(miss_chance, least_miss_chance);
  return misses > 0 && situation.elapsed < opens / 4 && cost_of_sleep(situation) * chance < opens * cpu_for_checks;
}

/// Into how many equal parts a sleep is cut to keep the core warm. One, if the budget covers a cold core.
int warm_parts(const Situation& situation, Time aim, Time budget) {
  const bool too_dear = situation.oversleep.wake_cost() > longest_warm_sleep * most_cpu_for_warmth;
  if (budget >= cold_core_cost || too_dear || !situation.neighbours.let_core_idle()) return 1;
  return static_cast<int>(std::ceil(aim / longest_warm_sleep));
}

/// When to be awake, for a watch that would begin at `opens`.
Time warming_up(const Situation& situation, Time opens, Time budget) {
  if (!situation.sleep_cost.is_felt(budget) || !situation.neighbours.leave_core_free()) return opens;
  return std::min(opens, situation.window->quantile(0.5) - warm_up);
}

/// Sleeps towards a look that may be `tolerance` late, or polls until then if no sleep fits.
Move approach(const Situation& situation, Time aim, Time tolerance) {
  const Time length = aim - margin(situation, aim, tolerance);

  // Where CPU time brings delays of its own, a sleep that will wake somewhat late is still the lesser loss.
  const double price = situation.neighbours.cpu_price();
  const bool worth_lateness =
      price > price_for_no_margin && aim - shortest_sleep > situation.oversleep.at(aim).low / (1 + price);
  const bool costs_more_than_it_saves = situation.neighbours.contended() && aim < cost_of_sleep(situation);
  if ((length < shortest_sleep && !worth_lateness) || costs_more_than_it_saves) return {polling(situation), aim, aim};
  return {Move::Kind::leap, std::max(length, shortest_sleep), aim};
}

/// A warm sleep's parts end with a look, unless waits hardly ever end early. A check comes at the end of one of them.
Move leap_towards(const Situation& situation, Time opens, const Watch& watch, Time budget) {
  const Window& window = *situation.window;
  const Time aim = aim_towards(situation, opens);
  Time next_look = checks_halfway(situation, opens, watch.quantile) ? opens / 2 - situation.elapsed : aim;
  const Time probe = window.far_before() - situation.oversleep.wake_cost() - situation.elapsed;
  // Beside real work, each further wake-up may lose the core.
  if (window.is_probe && !situation.neighbours.contended() &&
      opens > situation.oversleep.wake_cost() * wakeups_for_probe && probe > shortest_poll)
    next_look = std::min(next_look, probe);
  const int parts = warm_parts(situation, aim, budget);
  Move move =
      approach(situation, std::min(aim / parts, next_look), std::max(budget * least_planned_share, watch.period / 2));
  if (window.is_regular && !window.is_probe)
    move.parts = std::min({parts, static_cast<int>(std::ceil(next_look / move.aim)), most_parts_in_sleep});
  return move;
}

}  // namespace

Time longest_sleep(Time elapsed) { return std::max(sleep_cap, elapsed * sleep_cap_of_elapsed); }

Move next_move(const Situation& situation) {
  const auto& window = situation.window;
  const Time elapsed = situation.elapsed;
  const bool crowded = situation.neighbours.yielding().crowded();
  if (situation.waiters > most_polling_waiters) {
    const Time length = sleep_per_waiter * situation.waiters;
    return {Move::Kind::nap, length, length};
  }

  // Past every window, or ahead of one that may have moved, only the time so far hints at the time to come.
  Time width = elapsed;
  Time lateness = budget_at(situation, elapsed);
  Start start = Start::now;
  if (window) {
    const Time budget = budget_at(situation, window->first());
    const Time planned = planned_part(situation, budget);
    const Watch watch = crowded ? Watch{} : choose_watch(situation, window->width(), planned);
    const Time opens =
        warming_up(situation, window->quantile(watch.quantile) + watch.period / 2 - window->head_start(), budget);
    if (opens > elapsed + watch.period && may_sleep_at(situation, opens))
      return leap_towards(situation, opens, watch, budget);
    if (window->head_start() == Time{} || elapsed >= window->first()) {
      width = window->width();
      lateness = planned;
      start = Start::late;
    }
  }

  const Time period = choose_watch(situation, width, lateness, start).period;
  const bool naps_disturb = crowded && window && period * 2 > budget_at(situation, elapsed);
  if (period > Time{} && !naps_disturb && !keeps_turns(situation, elapsed)) {
    const Time aim = std::min(period, longest_sleep(elapsed));
    return {Move::Kind::nap, std::max(aim - situation.oversleep.at(aim).typical, shortest_sleep), aim};
  }
  const Time length = std::max(shortest_poll, elapsed * poll_of_elapsed);
  return {polling(situation), window ? std::min(length, window->closes() - elapsed) : length, {}};
}

}  // namespace hostpace::wait
