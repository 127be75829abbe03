#include "model/core_sharing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hostpace {
namespace {

// The scheduler's weights for nice 0, nice 19 and SCHED_IDLE.
constexpr std::array load_weights{1.0, 15.0 / 1024, 3.0 / 1024};
// Under EEVDF a yield gives up a whole slice. Beside a thread of equal weight, this much polling uses up a turn.
constexpr Micros polling_per_turn = 3;
// A core idle for this long is halfway into its deepest state; hypervisors stop polling for a wake-up about then.
constexpr Micros deep_idle_after = 200;
constexpr double fair_share_sharpness = 5;

// The adaptive wait aims to be late by no more than this share of a step, and so stays awake for this share of the
// spread.
constexpr double adaptive_allowance = 0.01;
constexpr double watched_share_of_spread = 0.3;
// On an idle core it cuts its sleep into parts this long, which keep the core warm, unless a step can afford a cold
// one.
constexpr Micros warm_sleep = 140;
constexpr Micros longest_step_kept_warm = 10'000;

// The waits that other programs build for themselves, as runner/waiter.cpp has them.
constexpr Micros polling_before_blocking = 450;
constexpr Micros least_worth_sleeping = 1000;
constexpr double awake_share_of_shortest = 0.024;
constexpr Micros sleep_between_polls = 105;  // With the default timer slack.

// A bursty thread works half of the time. Many of them keep near to their mean.
constexpr double bursty_share = 0.5;
constexpr int most_bursty_followed = 8;

class CoreModel {
 public:
  CoreModel(const Config& config, const StepShape& step, Company company, const HostCosts& costs)
      : step_(step),
        workers_(company.workers),
        load_(company.load),
        weight_(load_weights.at(static_cast<std::size_t>(config.load_priority))),
        may_yield_(config.quota <= 0 || config.quota >= std::min(config.cores, config.gpus)),
        lockstep_(config.lockstep && config.gpus > 1),
        costs_(costs) {}

  [[nodiscard]] Pace under(WaitMode wait) const {
    switch (wait) {
      case WaitMode::yield:
        return yielding();
      case WaitMode::blocking:
      case WaitMode::blocking_event:
        return blocking(0);
      case WaitMode::adaptive:
        return adaptive();
      case WaitMode::spin_yield_block:
        return step_.away < polling_before_blocking || rivals() > 0 ? yielding() : blocking(polling_before_blocking);
      case WaitMode::shortest_of_20:
        return step_.away - step_.spread < least_worth_sleeping
                   ? spinning()
                   : timed(0, step_.spread + step_.away * awake_share_of_shortest);
      case WaitMode::sleep_poll:
        return timed(sleep_between_polls / 2, costs_.sleep_cpu * step_.away / sleep_between_polls);
      default:
        return spinning();
    }
  }

  /// For a blocked thread: the card's interrupt wakes the driver's thread, and that wakes the waiter.
  [[nodiscard]] Micros wake_latency() const {
    return costs_.wake + cold_wake() + (load_ > 0 ? costs_.loaded_wake : costs_.deep_wake * idle_depth());
  }

 private:
  /// Load that a waking thread does not simply push aside.
  [[nodiscard]] int rivals() const { return weight_ == 1 ? load_ : 0; }

  [[nodiscard]] double idle_depth() const {
    if (load_ > 0) return 0;
    const double idle = std::pow(step_.away / deep_idle_after, 2) / workers_;
    return idle / (1 + idle);
  }

  /// A core that stays busy keeps the kernel's own code and data warm.
  [[nodiscard]] Micros cold_wake() const {
    return costs_.cold_wake_cpu * coldness(step_.away) / (load_ > 0 ? 2 : std::sqrt(workers_));
  }

  [[nodiscard]] StepShape later_by(Micros delay) const {
    StepShape step = step_;
    step.away += delay;
    return step;
  }

  /// Every thread is always runnable, and has the core for a tick at a time.
  [[nodiscard]] Pace spinning() const {
    const double others = workers_ - 1 + load_ * weight_;
    const Micros on = others > 0 && others < 1 ? costs_.tick / others : costs_.tick;
    const Micros period = period_in_turns(step_, on, on * others);
    return {period, period / (1 + others)};
  }

  [[nodiscard]] Pace among_waiters(Micros handover) const {
    const Micros period =
        period_in_queue(later_by((workers_ - 1) * handover), workers_, step_.cpu() + (workers_ > 1 ? handover : 0));
    return {period, period / workers_};
  }

  /// Waiters hand the core to each other at once, but real work keeps it until the tick.
  [[nodiscard]] Pace yielding() const {
    const Pace alone = among_waiters(costs_.handover);
    if (load_ == 0) return alone;
    const Micros on = polling_per_turn / weight_;
    // The waiter is next in line after about half of the other busy threads.
    const Micros period = period_in_turns({.away = alone.period, .spread = step_.spread}, on, costs_.tick) +
                          std::max(rivals() - 1, 0) * costs_.tick / 2;
    const Micros cpu = step_.cpu() + std::min(period * on / (on + costs_.tick) / workers_, alone.cpu - step_.cpu());
    return {std::max(period, cpu * (workers_ + rivals())), cpu};
  }

  /// Sleeping earns no credit, so a thread that wakes among rivals queues in proportion to the CPU time it uses.
  [[nodiscard]] Pace sleeping(Micros lateness, Micros cpu, Micros stall) const {
    const Micros period = period_in_queue(later_by(lateness + stall), workers_, cpu);
    // It gets no more of the core than each of them, and is refused it more and more often as it nears that share.
    const Micros fair = rivals() > 0 ? cpu * (workers_ + rivals()) : 0;
    return {period * std::pow(1 + std::pow(fair / period, fair_share_sharpness), 1 / fair_share_sharpness), cpu, stall};
  }

  /// Runnable threads beyond the one that a waking thread can always displace. Other workers count for less, as
  /// they sleep.
  [[nodiscard]] double crowd() const { return rivals() > 0 ? rivals() - 1 + (workers_ - 1.0) / workers_ : 0; }

  [[nodiscard]] Micros unhelped_stall(Micros cpu) const {
    return rivals() > 0 ? cpu * (costs_.blocking_price + costs_.blocking_crowd_price * crowd()) : 0;
  }

  [[nodiscard]] Pace blocking(Micros polled) const {
    // One pass of the driver's thread wakes all whose work has ended, and a core with more to do goes idle less often.
    const Micros cpu = step_.cpu() + polled + costs_.blocking_cpu / std::sqrt(workers_) + cold_wake();
    return sleeping(wake_latency(), cpu, unhelped_stall(cpu));
  }

  [[nodiscard]] Micros cpu_when_awake_for(Micros awake) const {
    return std::min(step_.cpu() + costs_.sleep_cpu + cold_wake() + awake, step_.length());
  }

  [[nodiscard]] Pace timed(Micros lateness, Micros awake) const {
    const Micros cpu = cpu_when_awake_for(awake);
    return sleeping(lateness, cpu, unhelped_stall(cpu));
  }

  /// It sleeps until just before the end, and beside load has its wake-ups helped. Among waiters alone it yields
  /// instead, unless a step is so long that a wake-up, which delays one of them, fits its allowance.
  [[nodiscard]] Pace adaptive() const {
    if (workers_ > 1 && load_ == 0 && may_yield_ && step_.length() * adaptive_allowance < costs_.sleep_cpu)
      return among_waiters(costs_.handover + costs_.adaptive_look);
    if (cpu_when_awake_for(0) == step_.length()) return spinning();
    // It cannot foresee when a barrier will open, and beside load does no better there than blocking.
    if (lockstep_ && rivals() > 0) return blocking(0);
    // Through a wide spread it naps, at the period that balances lateness against the cost of waking.
    const Micros between_looks = std::sqrt(2 * costs_.sleep_cpu * step_.spread);
    const Micros watching = std::min(step_.spread * watched_share_of_spread, 2 * between_looks);
    const Micros allowed = std::min(step_.length() * adaptive_allowance, step_.spread / 2);
    if (load_ == 0 && workers_ == 1 && may_yield_ && step_.length() < longest_step_kept_warm) {
      const Micros wake_ups = costs_.sleep_cpu * std::max(1.0, step_.away / warm_sleep);
      return sleeping(allowed, std::min(step_.cpu() + wake_ups + watching, step_.length()), 0);
    }
    if (rivals() == 0) {
      return sleeping(allowed + costs_.adaptive_late * std::pow(idle_depth(), 2), cpu_when_awake_for(watching), 0);
    }
    const Micros cpu = cpu_when_awake_for(watching + costs_.nudge_cpu);
    return sleeping(std::max(allowed, costs_.adaptive_loaded_late * watching), cpu,
                    crowd() * (costs_.adaptive_stall + costs_.adaptive_price * cpu));
  }

  const StepShape& step_;
  int workers_;
  int load_;
  double weight_;
  bool may_yield_;  ///< Under a quota that polling would use up, the adaptive wait does not.
  bool lockstep_;
  const HostCosts& costs_;
};

}  // namespace

bool polls(WaitMode wait) { return wait == WaitMode::automatic || wait == WaitMode::spin || wait == WaitMode::yield; }

double load_demand(const Config& config, int threads) {
  if (config.load_kind == LoadKind::bursty) return 1 - std::pow(1 - bursty_share, threads);
  return threads > 0 ? 1 : 0;
}

Pace pace_on_core(const Config& config, const StepShape& step, Company company, const HostCosts& costs) {
  const auto beside = [&](int load) {
    return CoreModel{config, step, {company.workers, load}, costs}.under(config.wait);
  };
  if (config.load_kind != LoadKind::bursty) return beside(company.load);
  if (company.load > most_bursty_followed) return beside(static_cast<int>(company.load * bursty_share));

  // Bursts outlast steps, so the worker runs at each number of active threads for that number's share of the time.
  double rate = 0;
  double busy = 0;
  double stalled = 0;
  double chance = std::pow(bursty_share, company.load);
  for (int active = 0; active <= company.load; ++active) {
    const Pace pace = beside(active);
    rate += chance / pace.period;
    busy += chance * pace.cpu / pace.period;
    stalled += chance * pace.stall / pace.period;
    chance *= static_cast<double>(company.load - active) / (active + 1);
  }
  return {1 / rate, busy / rate, stalled / rate};
}

Micros lockstep_period(const Config& config, const StepShape& step, Company company, const Pace& alone,
                       const HostCosts& costs) {
  // The longest of n even draws.
  const Micros straggler = step.spread * (config.gpus - 1) / (config.gpus + 1);
  const int rivals = config.load_priority == LoadPriority::normal ? company.load : 0;
  if (config.wait == WaitMode::spin) {
    // A spinner holds its core at the barrier too, so each step waits for the others' turns. A short one fits in
    // its own turn. Of a long one, the start or the end finds some worker off its core for about as long.
    const Micros off = (company.workers - 1 + rivals) * costs.tick;
    return std::max(alone.period + straggler, off + std::max(step.length() + straggler - costs.tick / 2, 0.0));
  }
  // One that yields at the barrier loses the core to real work a second time.
  if (config.wait == WaitMode::yield && rivals > 0) return alone.period + costs.tick;
  // The barrier lets all go at once, so those on one core work one after another.
  const Micros in_line = (company.workers - 1) * step.cpu();
  const bool blocks = config.wait == WaitMode::blocking || config.wait == WaitMode::blocking_event;
  return alone.period - alone.stall + straggler + in_line + (blocks ? costs.wake : 0);
}

}  // namespace hostpace
