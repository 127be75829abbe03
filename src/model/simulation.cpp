#include "model/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <random>
#include <utility>

#include "model/run_queue.hpp"

namespace hostpace {
namespace {

constexpr Micros never = std::numeric_limits<Micros>::infinity();
// Less work than this is a rounding error.
constexpr Micros no_work = 1e-3;

// A run takes so many events and steps of each thread, after a fifth as many to settle. It stops early at the most.
constexpr int least_events = 2500;
constexpr int least_uncrowded_events = 400;
constexpr int least_steps = 5;
constexpr int most_events = 20'000;
constexpr int settling_part = 5;
// For each core. More would take too long to follow, and only slows the threads in proportion.
constexpr int most_load_followed = 16;
// In all the scripts whose answers are kept.
constexpr std::size_t most_actions_kept = 1'000'000;

// The same work never takes just the same time, which keeps a thread from locking on to the tick.
constexpr double work_spread = 0.1;
// Linux leaves a thread that ran as lately as this on its core.
constexpr Micros cache_hot_for = 500;
// It moves a thread whose queue is longer than another by more than this.
constexpr std::size_t uneven_by = 1;

// CUDA's blocking wait polls for this long, and its yielding one between two yields.
constexpr Micros polled_before_blocking = 10;
constexpr Micros polled_between_yields = 1.5;

// A thread that is to block first wakes the driver's thread. That one runs again at the card's interrupt, and wakes it.
// It earns a claim to the core that it never uses, and which Linux then credits to the threads that it wakes. These
// times are from a trace of the switches on an H200 host.
constexpr Micros calling_driver = 5;
constexpr Micros driver_before_waking = 10;
constexpr Micros driver_after_waking = 4;

// A thread that has woken its partner goes on for this long before it sleeps, and may lose the core first.
constexpr Micros after_handing_over = 2;

constexpr Micros least_adaptive_sleep = 30;

// For a thread on another core to run, after a lock is let go or a round has ended. A deeply idle core takes longer.
constexpr Micros passing_on = 8;

class Simulation {
 public:
  explicit Simulation(const Script& script)
      : script_(script),
        is_crowded_(script.is_crowded()),
        cards_(script.scene.gpus),
        cores_(script.scene.cores, RunQueue{script.tick}),
        workers_(cards_.size() * script.threads),
        seconds_(workers_.size()),
        load_(script.scene.load) {
    const Micros staggered = std::min(script.tick, sum_of(script.actions, &Action::queued));
    std::size_t dealt = 0;
    for (Thread& worker : workers_) {
      Thread& second = seconds_[dealt];
      worker.partner = &second;
      second.partner = &worker;
      worker.gpu = second.gpu = dealt % cards_.size();
      worker.core = second.core = dealt++ % cores_.size();
      worker.wakes_at = staggered * (1 + draw()) / 2;
    }
    for (Thread& busy : load_) {
      busy.work = never;
      cores_[dealt++ % cores_.size()].add(busy);
    }
  }

  Pace pace() && {
    run(settling_part);
    const Micros start = now_;
    waits_ended_ = cpu_ = 0;
    run(1);
    const double steps =
        waits_ended_ / static_cast<double>(std::ranges::count(script_.actions, Action::Kind::wait, &Action::kind));
    return {(now_ - start) * static_cast<double>(workers_.size()) / steps, cpu_ / steps, 0, true};
  }

 private:
  struct Thread : Scheduled {
    std::size_t gpu = 0;
    std::size_t core = 0;
    std::size_t action = 0;  ///< The next.
    Micros work = 0;         ///< What is left of the last.
    double queuing = 0;      ///< The card's time that it queues in each unit of that.
    Micros work_ends = 0;    ///< On the card.
    Micros polls_until = 0;
    Micros wakes_at = never;
    Micros nudged_at = never;               ///< Unless it has run by then.
    Micros blocked_until = never;           ///< From then on, the driver's thread may wake it.
    bool has_called_driver = false;         ///< In this wait.
    std::optional<std::size_t> woken_from;  ///< The core of the thread that wakes it.
    Micros last_ran = 0;
    Thread* partner = nullptr;  ///< The other of a worker's two threads.
    bool has_handed_over = false;
  };
  struct Card {
    Micros free_at = 0;
    int threads_met = 0;
    bool is_locked = false;
    std::vector<Thread*> locked_out;
  };

  static Thread* running_on(const RunQueue& core) { return static_cast<Thread*>(core.running()); }
  /// Evenly between -1 and 1.
  double draw() { return 2.0 * static_cast<double>(random_()) / std::minstd_rand::max() - 1; }

  Micros varied(Micros time) { return is_crowded_ ? time * (1 + work_spread * draw()) : time; }

  /// It ends with a step, if it can.
  void run(int part) {
    const int wanted = least_steps * static_cast<int>(workers_.size()) / part;
    const int events = is_crowded_ ? least_events : least_uncrowded_events;
    steps_ended_ = 0;
    for (int event = 0; event < most_events / part || waits_ended_ == 0; ++event) {
      const int before = steps_ended_;
      pass_time(next_event());
      act();
      if (steps_ended_ > before && steps_ended_ >= wanted && event >= events / part) return;
    }
  }

  [[nodiscard]] Micros next_event() const {
    Micros next = next_tick_;
    for (const RunQueue& core : cores_) {
      if (const Thread* thread = running_on(core))
        next = std::min(next, thread->work > 0 ? now_ + thread->work : std::max(end_of_poll(*thread), now_));
    }
    for (const Thread& worker : workers_)
      next = std::min({next, worker.wakes_at, worker.nudged_at, driver_sleeps_ ? worker.blocked_until : never});
    return next;
  }

  /// One that yields keeps the core for a moment only, once another has something to do.
  [[nodiscard]] Micros end_of_poll(const Thread& thread) const {
    if (script_.wait != WaitMode::yield) return thread.polls_until;
    return std::min(thread.polls_until, std::max(wanted_by_others(thread), now_ + polled_between_yields));
  }

  [[nodiscard]] Micros wanted_by_others(const Thread& thread) const {
    Micros first = never;
    for (const Scheduled* queued : cores_[thread.core].queued()) {
      if (queued != &thread && !queued->delayed)
        first = std::min(first, static_cast<const Thread*>(queued)->polls_until);
    }
    return first;
  }

  void pass_time(Micros until) {
    const Micros passed = until - now_;
    for (RunQueue& core : cores_) {
      Thread* thread = running_on(core);
      if (thread == nullptr) continue;
      core.charge(passed);
      if (thread->work == never) continue;
      cpu_ += passed;
      thread->last_ran = until;
      thread->nudged_at = never;
      thread->work = thread->work - passed > no_work ? thread->work - passed : 0;
      if (thread->queuing > 0) enqueue(*thread, passed * thread->queuing, until);
    }
    now_ = until;
  }

  void enqueue(Thread& thread, Micros time, Micros earliest_end) {
    Micros& card_free = cards_[thread.gpu].free_at;
    if (script_.threads > 1) card_free = std::max(card_free, now_) + time * script_.card_share;
    thread.work_ends = std::max({std::max(thread.work_ends, now_) + time, earliest_end, card_free});
  }

  void act() {
    for (RunQueue& core : cores_) {
      Thread* thread = running_on(core);
      if (thread == nullptr || thread->work > 0) continue;
      if (thread == &driver_) {
        wake_blocked();
        continue;
      }
      if (script_.wait == WaitMode::yield && thread->polls_until > now_ && wanted_by_others(*thread) <= now_)
        core.yield();
      while (core.running() == thread && thread->work == 0 && thread->polls_until <= now_) proceed(*thread);
    }
    for (Thread& worker : workers_) {
      if (worker.wakes_at <= now_) wake(worker);
      if (worker.nudged_at <= now_) {
        worker.nudged_at += script_.between_nudges;
        cores_[worker.core].choose_again();
      }
      if (worker.blocked_until <= now_) call_driver();
    }
    if (now_ < next_tick_) return;
    next_tick_ = is_crowded_ ? next_tick_ + script_.tick : never;
    for (RunQueue& core : cores_) {
      core.tick();
      fill_if_idle(core);
    }
  }

  void call_driver() {
    if (!std::exchange(driver_sleeps_, false)) return;
    driver_.work = driver_before_waking;
    wake(driver_);
  }

  /// The deed of the driver's thread. One that it wakes may take its core, before it has gone back to sleep.
  void wake_blocked() {
    driver_sleeps_ = true;
    for (Thread& worker : workers_) {
      if (worker.blocked_until > now_) continue;
      worker.blocked_until = never;
      worker.woken_from = driver_.core;
      driver_sleeps_ = false;
      driver_.work = driver_after_waking;
      wake(worker);
    }
    if (driver_sleeps_) sleep(driver_, never);
  }

  void hand_over(Thread& thread) {
    Thread& partner = *thread.partner;
    partner.action = thread.action;
    partner.work_ends = thread.work_ends;
    partner.has_handed_over = false;
    thread.has_handed_over = true;
    thread.work = after_handing_over;
    if (partner.delayed || std::ranges::count(cores_[partner.core].queued(), &partner) == 0) wake(partner);
  }

  void proceed(Thread& thread) {
    if (thread.has_handed_over) return sleep(thread, never);
    const Action& action = script_.actions[thread.action];
    thread.queuing = 0;
    if (action.kind == Action::Kind::wait && thread.work_ends - script_.cushion > now_) return await(thread);
    Card& card = cards_[thread.gpu];
    if (action.kind == Action::Kind::lock && std::exchange(card.is_locked, true)) {
      card.locked_out.push_back(&thread);
      return sleep(thread, never);
    }
    thread.action = (thread.action + 1) % script_.actions.size();
    switch (action.kind) {
      case Action::Kind::work:
        return start_work(thread, action);
      case Action::Kind::hand_over:
        return hand_over(thread);
      case Action::Kind::lock:
        return;
      case Action::Kind::unlock:
        return unlock(card, thread);
      case Action::Kind::sleep:
        return sleep(thread, now_ + varied(action.time));
      case Action::Kind::wait:
        ++waits_ended_;
        thread.has_called_driver = false;
        return;
      case Action::Kind::meet:
        return meet(thread);
      case Action::Kind::end_step:
        ++steps_ended_;
    }
  }

  void start_work(Thread& thread, const Action& action) {
    if (action.time > 0) thread.work = varied(action.time);
    if (action.queued == 0) return;
    const Micros queued = action.queued * (1 + script_.jitter * draw());
    if (thread.work == 0) return enqueue(thread, queued, now_);
    thread.queuing = queued / thread.work;
  }

  /// A thread that sleeps has the work of waking to do before it goes on.
  void await(Thread& thread) {
    const Micros due = thread.work_ends - script_.cushion;
    const Micros left = due - now_;
    const bool is_alone = cores_[thread.core].queued().size() == 1;
    if (script_.scene.has_driver && !std::exchange(thread.has_called_driver, true)) {
      thread.work = calling_driver;
      call_driver();
    } else if (traits_of(script_.wait).blocks && (script_.scene.has_driver || left > polled_before_blocking)) {
      block(thread, due, is_alone);
    } else if (script_.wait == WaitMode::adaptive && left > least_adaptive_sleep) {
      // With a core to itself, its sleeps are taken all at once.
      thread.work = is_crowded_ ? script_.wake_cpu + (is_alone ? 0 : script_.nudge_cpu)
                                : script_.wake_cpu * std::ceil(left / script_.longest_sleep);
      sleep(thread, std::min(due - thread.work, is_crowded_ ? now_ + script_.longest_sleep : never));
      thread.short_slice = script_.short_slice;
      if (script_.first_nudge > 0) thread.nudged_at = thread.wakes_at + script_.first_nudge;
    } else {
      thread.polls_until = due;
    }
  }

  void block(Thread& thread, Micros due, bool is_alone) {
    const Micros left = due - now_;
    thread.work = script_.wake_cpu + script_.cold_wake_cpu * CudaCosts::coldness(left) / (is_alone ? 1 : 2);
    const Micros wakes =
        due + script_.idle_wake + (is_alone ? script_.deep_wake * HostCosts::idle_depth(left) : script_.loaded_wake);
    if (!script_.scene.has_driver) return sleep(thread, wakes);
    // The costs of a wake-up include the driver's part.
    thread.work = std::max(thread.work - calling_driver - 2 * driver_before_waking - driver_after_waking, no_work);
    thread.blocked_until = std::max(wakes - driver_before_waking, now_);
    sleep(thread, never);
  }

  void pass_on(const Thread& from, Thread& to) const {
    const bool idles = cores_[to.core].running() == nullptr;
    to.wakes_at = now_ + passing_on + (idles ? script_.deep_wake * HostCosts::idle_depth(now_ - to.last_ran) : 0);
    to.woken_from = from.core;
  }

  /// Whoever comes first may take the lock, before the thread that is woken for it.
  void unlock(Card& card, const Thread& holder) {
    card.is_locked = false;
    if (card.locked_out.empty()) return;
    pass_on(holder, *card.locked_out.front());
    card.locked_out.erase(card.locked_out.begin());
  }

  void meet(Thread& thread) {
    int& met = cards_[thread.gpu].threads_met;
    if (++met < script_.threads) return sleep(thread, never);
    met = 0;
    for (std::size_t index = thread.gpu; index < workers_.size(); index += cards_.size()) {
      if (&workers_[index] != &thread) pass_on(thread, workers_[index]);
    }
  }

  void sleep(Thread& thread, Micros until) {
    thread.wakes_at = std::max(until, now_);
    RunQueue& core = cores_[thread.core];
    core.sleep();
    fill_if_idle(core);
  }

  /// It goes to an idle core, or else to that of the thread that wakes it, unless that is clearly the busier. Linux
  /// also evens out the queues, more slowly than this.
  [[nodiscard]] std::size_t core_for(const Thread& thread) const {
    const auto emptiest = std::ranges::min_element(cores_, {}, [](const RunQueue& one) { return one.queued().size(); });
    const std::size_t fewest = emptiest->queued().size();
    const std::size_t own = cores_[thread.core].queued().size();
    if (fewest > 0 && thread.woken_from)
      return cores_[*thread.woken_from].queued().size() <= own + uneven_by ? *thread.woken_from : thread.core;
    return own > (fewest > 0 ? fewest + uneven_by : 0) ? emptiest - cores_.begin() : thread.core;
  }

  void wake(Thread& thread) {
    if (!thread.delayed) thread.core = core_for(thread);
    thread.wakes_at = never;
    thread.woken_from.reset();
    cores_[thread.core].add(thread);
    thread.short_slice = 0;
  }

  void fill_if_idle(RunQueue& core) {
    if (core.running() != nullptr || cores_.size() == 1) return;
    const auto queuing = std::ranges::find_if(workers_, [&](const Thread& worker) {
      const RunQueue& own = cores_[worker.core];
      return own.running() != &worker && !worker.delayed && now_ - worker.last_ran >= cache_hot_for &&
             std::ranges::count(own.queued(), &worker) > 0;
    });
    if (queuing == workers_.end()) return;
    cores_[queuing->core].remove(*queuing);
    queuing->core = &core - cores_.data();
    core.add(*queuing);
  }

  const Script& script_;
  /// If not, a short run without chance is enough.
  const bool is_crowded_;
  std::vector<Card> cards_;
  std::vector<RunQueue> cores_;
  std::vector<Thread> workers_;
  std::vector<Thread> seconds_;
  std::vector<Thread> load_;
  Thread driver_;
  bool driver_sleeps_ = true;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c, cert-msc51-cpp): a prediction must repeat.

  Micros now_ = 0;
  Micros next_tick_ = 0;
  Micros cpu_ = 0;
  double waits_ended_ = 0;
  int steps_ended_ = 0;
};

/// A plan asks about the same few scripts again and again, as it tries other cores and links.
Pace answer_to(const Script& script) {
  thread_local std::map<Script, Pace> known;
  thread_local std::size_t actions_kept = 0;
  if (const auto found = known.find(script); found != known.end()) return found->second;
  if (actions_kept > most_actions_kept) {
    known.clear();
    actions_kept = 0;
  }
  actions_kept += script.actions.size();
  return known[script] = Simulation{script}.pace();
}

/// How much of the time the driver's thread is on these cores. It serves a whole process, and takes an idle core.
double share_with_driver(const Config& config, const Scene& scene) {
  const bool is_crowded = scene.load > 0 || scene.gpus * config.threads > scene.cores;
  if (!traits_of(config.wait).blocks || !is_crowded || config.launching_threads() + config.load < config.cores)
    return 0;
  return std::min(1.0 * scene.gpus * config.threads / config.threads_in_process(), 1.0);
}

}  // namespace

Pace simulated_pace(const Config& config, const StepShape& step, Scene scene, const HostCosts& costs) {
  const int threads = scene.gpus * config.threads;
  const int load = std::exchange(scene.load, std::min(scene.load, most_load_followed * scene.cores));
  scene.cores = std::min(scene.cores, threads + scene.load);
  const double with_driver = share_with_driver(config, scene);
  MeanPace mean;
  for (const bool has_driver : {false, true}) {
    scene.has_driver = has_driver;
    const double share = has_driver ? with_driver : 1 - with_driver;
    if (share > 0) mean.add(share, answer_to(script_of(config, step, scene, costs)));
  }
  Pace pace = mean.pace();
  // Chance and rounding must not make it faster than its card or its cores allow.
  pace.cpu = std::max(pace.cpu, step.cpu() * step.waits);
  const bool keeps_to_share = scene.cores == 1 && with_driver == 0 && !config.has_second_thread();
  const double sharing = keeps_to_share ? threads + scene.load : std::max(1.0 * threads / scene.cores, 1.0);
  const Micros on_card = sum_of(step.parts, &StepPart::queued) * step.card_share * config.threads;
  pace.period = std::max({pace.period, on_card, pace.cpu * sharing}) * (threads + load) / (threads + scene.load);
  return pace;
}

}  // namespace hostpace
