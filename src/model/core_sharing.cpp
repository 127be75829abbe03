#include "model/core_sharing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "experiment/rival_waits.hpp"
#include "model/simulation.hpp"
#include "wait/policy.hpp"

namespace hostpace {
namespace {

// The scheduler's weights for nice 0, nice 19 and SCHED_IDLE.
constexpr std::array load_weights{1.0, 15.0 / 1024, 3.0 / 1024};
// Under EEVDF a yield gives up a whole slice. Beside a thread of equal weight, this much polling uses up a turn.
constexpr Micros polling_per_turn = 3;
constexpr double fair_share_sharpness = 5;

// The adaptive wait stays awake for this share of the spread.
constexpr double watched_share_of_spread = 0.3;
// On an idle core it keeps the core warm through its sleeps, unless a step can afford a cold one.
constexpr Micros warm_sleep = as_micros(wait::longest_warm_sleep) * wait::most_parts_in_sleep;
constexpr Micros longest_step_kept_warm = as_micros(wait::cold_core_cost) / wait::default_allowance;

constexpr Micros yield_call = 0.5;
constexpr Micros polling_before_blocking = rival::polls_before_blocking * CudaCosts::query +
                                           (rival::polls_before_blocking - rival::polls_before_yielding) * yield_call;
constexpr Micros sleep_between_polls = as_micros(rival::poll_sleep) + oversleep;

// In ticks of work for each step. On a card, the formulas came nearer below the first and the simulation above the
// last.
constexpr double simulated_from_work = 0.045;
constexpr double all_simulated_from_work = 0.13;

// A bursty thread works half of the time. Many of them keep near to their mean.
constexpr double bursty_share = 0.5;
constexpr int most_bursty_followed = 8;

double weight_of(LoadPriority priority) { return load_weights.at(static_cast<std::size_t>(priority)); }

/// One thread of the driver's wakes all of a process's waiters. It finds a core without load if there is one, and
/// otherwise queues the more, the more waiters it serves.
double driver_queue(const Config& config) {
  return std::sqrt(least_load_on_a_core(config)) * config.threads_in_process();
}

class CoreModel {
 public:
  CoreModel(const Config& config, const StepShape& step, int workers, int load, LoadPriority priority,
            const HostCosts& costs)
      : step_(step),
        workers_(workers),
        load_(load),
        weight_(weight_of(priority)),
        may_yield_(config.quota <= 0 || config.quota >= std::min(config.cores, config.gpus)),
        lockstep_(config.in_lockstep()),
        driver_queue_(driver_queue(config)),
        costs_(costs) {}

  [[nodiscard]] Pace pace(WaitMode wait) const {
    const Pace part = step_.cushion > 0 ? cushioned(under(wait)) : under(wait);
    return {part.period * step_.waits, part.cpu * step_.waits, part.stall * step_.waits};
  }

 private:
  /// A thread that runs ahead may be late by as much as it has queued, so long as it gets the CPU time that it needs.
  [[nodiscard]] Pace cushioned(const Pace& waiting) const {
    const double others = workers_ - 1 + rivals();
    const Micros delay = waiting.period - step_.length();
    const double felt = std::max(1 - step_.cushion / (others > 0 ? costs_.tick * others : std::max(delay, 1.0)), 0.0);
    const Micros period = std::max(step_.length() + delay * felt, step_.cpu() * (1 + others));
    return {period, std::max(step_.cpu(), waiting.cpu * std::min(period / waiting.period, 1.0)), waiting.stall * felt};
  }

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
        return step_.waiting() < polling_before_blocking || rivals() > 0 ? yielding()
                                                                         : blocking(polling_before_blocking);
      case WaitMode::shortest_of_20:
        return step_.waiting() - step_.spread < as_micros(rival::least_worth_sleeping)
                   ? spinning()
                   : timed(0, step_.spread + step_.waiting() * (1 - rival::share_of_shortest));
      case WaitMode::sleep_poll:
        return timed(sleep_between_polls / 2, costs_.sleep_cpu * step_.waiting() / sleep_between_polls);
      case WaitMode::automatic:
      case WaitMode::spin:
        break;
    }
    return spinning();
  }

  /// For a blocked thread: the card's interrupt wakes the driver's thread, and that wakes the waiter.
  [[nodiscard]] Micros wake_latency() const {
    return costs_.wake + cold_wake() + (load_ > 0 ? costs_.loaded_wake : costs_.deep_wake * idle_depth());
  }

  /// Near 1 for a thread that keeps the core for whole turns, and so gets just its fair share. Near 0 for a brief one.
  [[nodiscard]] double steadiness(Micros cpu) const {
    return std::max(cpu * cpu / (cpu * cpu + costs_.tick * costs_.tick), step_.hidden / step_.length());
  }

  /// Load that a waking thread does not simply push aside.
  [[nodiscard]] int rivals() const { return weight_ == 1 ? load_ : 0; }

  [[nodiscard]] double idle_depth() const {
    return load_ > 0 ? 0 : HostCosts::idle_depth(step_.waiting() / std::sqrt(workers_));
  }

  /// A core that stays busy keeps the kernel's own code and data warm.
  [[nodiscard]] Micros cold_wake() const {
    return costs_.cold_wake_cpu * CudaCosts::coldness(step_.waiting()) / (load_ > 0 ? 2 : std::sqrt(workers_));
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
                          std::max(rivals() - 1, 0) * costs_.tick / 2 + step_.host * rivals() * steadiness(step_.host);
    const Micros cpu = step_.cpu() + std::min(period * on / (on + costs_.tick) / workers_, alone.cpu - step_.cpu());
    return {std::max(period, cpu * (workers_ + rivals())), cpu};
  }

  /// Sleeping earns no credit, so a thread that wakes among rivals queues in proportion to the CPU time it uses.
  [[nodiscard]] Pace sleeping(Micros lateness, Micros cpu, Micros stall) const {
    const double steady = steadiness(cpu);
    stall = std::lerp(stall, cpu * rivals(), steady);
    // Queued kernels cover a stall between launches, if they outlast it.
    const Micros slack = step_.waiting();
    stall -= std::min(stall * step_.hidden / cpu, slack) * slack / (slack + costs_.tick);
    const Micros period = period_in_queue(later_by(lateness + stall), workers_, cpu);
    // It gets no more of the core than each of them, and is refused it more and more often as it nears that share.
    const Micros fair = rivals() > 0 ? cpu * (workers_ + rivals()) : 0;
    const Micros refused =
        period * std::pow(1 + std::pow(fair / period, fair_share_sharpness), 1 / fair_share_sharpness);
    return {std::lerp(refused, std::max(period, fair), steady), cpu, stall};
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
    return sleeping(wake_latency(), cpu, unhelped_stall(cpu) + costs_.driver_stall * driver_queue_);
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
    if (workers_ > 1 && load_ == 0 && may_yield_ && step_.length() * wait::default_allowance < costs_.sleep_cpu)
      return among_waiters(costs_.handover + costs_.adaptive_look);
    if (cpu_when_awake_for(0) == step_.length()) return spinning();
    // It cannot foresee when a barrier will open, and beside load does no better there than blocking.
    if (lockstep_ && rivals() > 0) return blocking(0);
    // Through a wide spread it naps, at the period that balances lateness against the cost of waking.
    const Micros between_looks = std::sqrt(2 * costs_.sleep_cpu * step_.spread);
    const Micros watching = std::min(step_.spread * watched_share_of_spread, 2 * between_looks);
    const Micros allowed = std::min(step_.length() * wait::default_allowance, step_.spread / 2);
    if (load_ == 0 && workers_ == 1 && may_yield_ && step_.length() < longest_step_kept_warm) {
      const Micros wake_ups = costs_.sleep_cpu * std::max(1.0, step_.waiting() / warm_sleep);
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
  double driver_queue_;
  const HostCosts& costs_;
};

/// The formulas take a step's parts to be alike, and its work to be brief beside a turn. Where it is not, the scheduler
/// is simulated. In between both count, so that no prediction jumps.
double simulated_share(const Config& config, const StepShape& step, const HostCosts& costs) {
  if (traits_of(config.wait).rival || config.gpus_per_thread() > 1) return 0;
  const double ticks = std::min(step.cpu() * step.waits, step.length()) / costs.tick;
  return std::clamp((ticks - simulated_from_work) / (all_simulated_from_work - simulated_from_work), 0.0, 1.0);
}

Pace by_formulas(const Config& config, const StepShape& step, int workers, int others, LoadPriority priority,
                 const HostCosts& costs) {
  Pace pace = CoreModel{config, step, workers, others, priority, costs}.pace(config.wait);
  if (step.asleep == 0) return pace;
  // While the thread sleeps, the others have the turns that they are owed for its last one.
  const Micros owed = pace.period - CoreModel{config, step, 1, 0, priority, costs}.pace(config.wait).period;
  pace.period += std::max(step.asleep - std::clamp(owed, 0.0, (workers - 1 + others) * costs.tick), 0.0);
  return pace;
}

/// Bursts outlast steps, so the worker runs at each number of active threads for that number's share of the time.
template <class Beside>
Pace beside_bursty(int load, Beside beside) {
  if (load > most_bursty_followed) return beside(static_cast<int>(load * bursty_share));
  MeanPace mean;
  double chance = std::pow(bursty_share, load);
  for (int active = 0; active <= load; ++active) {
    mean.add(chance, beside(active));
    chance *= static_cast<double>(load - active) / (active + 1);
  }
  return mean.pace();
}

}  // namespace

double load_weight(const Config& config) {
  return weight_of(config.load_priority) * (config.load_kind == LoadKind::bursty ? bursty_share : 1);
}

double least_load_on_a_core(const Config& config) {
  const int threads = config.load / config.cores;
  return threads * load_weight(config);
}

double load_demand(const Config& config, double threads) {
  return config.load_kind == LoadKind::bursty ? 1 - std::pow(1 - bursty_share, threads) : std::min(threads, 1.0);
}

Pace pace_on_core(const Config& config, const StepShape& step, Company company, const HostCosts& costs) {
  const LoadPriority priority = company.loaders > 0 ? LoadPriority::normal : config.load_priority;
  const auto beside = [&](int others) {
    const bool has_rivals = others > 0 && company.loaders == 0 && priority == LoadPriority::normal;
    const double simulated = has_rivals ? simulated_share(config, step, costs) : 0;
    if (simulated == 0) return by_formulas(config, step, company.workers, others, priority, costs);
    MeanPace mean;
    if (simulated < 1) mean.add(1 - simulated, by_formulas(config, step, company.workers, others, priority, costs));
    mean.add(simulated, simulated_pace(config, step, {.gpus = company.workers, .load = others}, costs));
    return mean.pace();
  };
  if (company.loaders > 0)
    return beside_mean(company.loaders + company.load * load_weight(config), company.workers, beside);
  if (config.load_kind != LoadKind::bursty) return beside_mean(company.load, company.workers, beside);
  return beside_mean(company.load, company.workers, [&](int load) { return beside_bursty(load, beside); });
}

Micros lockstep_period(const Config& config, const StepShape& step, Company company, const Pace& alone,
                       const HostCosts& costs) {
  // The longest of n even draws.
  const Micros straggler = step.spread * std::sqrt(step.waits) * (config.gpus - 1) / (config.gpus + 1);
  if (step.cushion > 0) return alone.period - alone.stall + straggler;
  // It is enough that one of the workers has another rival.
  const double mean_rivals = company.loaders + (config.load_priority == LoadPriority::normal ? company.load : 0);
  const double fewer = std::floor(mean_rivals);
  const double rivals = fewer + 1 - std::pow(1 - (mean_rivals - fewer), config.gpus);
  if (config.wait == WaitMode::spin) {
    // A spinner holds its core at the barrier too, so each step waits for the others' turns. A short one fits in
    // its own turn. Of a long one, the start or the end finds some worker off its core for about as long.
    const Micros off = (company.workers - 1 + rivals) * costs.tick;
    return std::max(alone.period + straggler,
                    off + std::max(step.length() * step.waits + straggler - costs.tick / 2, 0.0));
  }
  // One that yields at the barrier loses the core to real work a second time.
  if (config.wait == WaitMode::yield && rivals > 0) return alone.period + costs.tick * std::min(rivals, 1.0);
  // The barrier lets all go at once, so those on one core work one after another.
  const Micros in_line = (company.workers - 1) * (step.cpu() - step.hidden);
  return alone.period - alone.stall + straggler + in_line + (traits_of(config.wait).blocks ? costs.wake : 0);
}

}  // namespace hostpace
