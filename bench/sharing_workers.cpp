#include "bench/sharing_workers.hpp"

#include <random>

#include "bench/simulated_core.hpp"
#include "wait/loop.hpp"

namespace hostpace::bench {
namespace {

using wait::Time;
using Thread = SimulatedCore::Thread;

constexpr Time blocking_wake = 30us;
/// Of the host's work. The rest comes after the empty wait.
constexpr double before_empty_wait = 0.01;

struct Worker {
  Thread* thread = nullptr;
  Thread* second = nullptr;
  wait::History site;
  wait::History empty_site;
  wait::Experience experience;
  Time kernel_ends{};
  bool is_blocked = false;
  bool is_waiting = false;
  bool is_fellow = false;
  bool follows_another = false;
};

class Workers {
 public:
  Workers(const Config& config, StepShape shape, Kinship kinship, unsigned seed)
      : config_(config), shape_(shape), kinship_(kinship), random_(seed), workers_(config.gpus) {
    for (Worker& worker : workers_) {
      if (shape == StepShape::backward) worker.second = &add_loop([&](Thread& thread) { help(worker, thread); });
      worker.thread = &add_loop([&](Thread&) { step(worker); });
      worker.thread->count_waiters = [&] { return waiters_seen_by(worker); };
      worker.thread->count_fellows = [&] {
        worker.is_fellow = true;
        return kinship_ == Kinship::commands ? 1 : count(&Worker::is_fellow);
      };
    }
    for (int load = 0; load < config.load; ++load) add_loop([](Thread& thread) { thread.work(1s); });
  }

  Pace pace(Duration length) {
    core_.run_for(length);
    const Time cpu = sum_of(workers_, [](const Worker& worker) {
      return worker.thread->cpu_time() + (worker.second != nullptr ? worker.second->cpu_time() : Time{});
    });
    return {steps_ / Seconds{length}.count(), cpu / length};
  }

 private:
  template <class Step>
  Thread& add_loop(Step one_step) {
    return core_.add_thread([one_step](Thread& thread) {
      while (true) one_step(thread);
    });
  }

  Time jittered(Time time) { return time * (1 + config_.jitter * std::uniform_real_distribution{-1.0, 1.0}(random_)); }

  void help(const Worker& worker, Thread& thread) {
    thread.sleep_until(SimulatedCore::never);
    thread.work(jittered(config_.host_work / 2));
    worker.thread->wake_at(thread.now());
  }

  void step(Worker& worker) {
    Thread& thread = *worker.thread;
    const Time work = jittered(config_.host_work);
    switch (shape_) {
      case StepShape::plain:
      case StepShape::all_reduce:
      case StepShape::barrier:
        thread.work(work);
        break;
      case StepShape::backward:
        thread.work(work / 4);
        worker.second->wake_at(thread.now());
        thread.sleep_until(SimulatedCore::never);
        thread.work(work / 4);
        break;
      case StepShape::reading:
        thread.sleep_until(thread.now() + work / 2);
        thread.work(work);
        break;
      case StepShape::downloading:
        thread.work(work * before_empty_wait);
        await(worker, worker.empty_site);
        thread.work(work * (1 - before_empty_wait));
        break;
    }
    launch(worker);
    await(worker, worker.site);
    ++steps_;
    if (shape_ == StepShape::barrier) meet(thread);
  }

  void meet(Thread& thread) {
    if (++met_ % config_.gpus != 0) return thread.sleep_until(SimulatedCore::never);
    for (const Worker& other : workers_) {
      if (other.thread != &thread) other.thread->wake_at(thread.now());
    }
  }

  void launch(Worker& worker) {
    const Time end = worker.thread->now() + jittered(config_.kernel);
    worker.kernel_ends = shape_ == StepShape::all_reduce ? SimulatedCore::never : end;
    if (std::ranges::count(workers_, SimulatedCore::never, &Worker::kernel_ends) < config_.gpus) return;
    for (Worker& each : workers_) {
      each.kernel_ends = end;
      if (each.is_blocked) each.thread->wake_at(end + blocking_wake);
    }
  }

  void await(Worker& worker, wait::History& site) const {
    Thread& thread = *worker.thread;
    const Time& end = worker.kernel_ends;
    const auto done = [&] { return thread.now() >= end; };
    if (config_.wait == WaitMode::adaptive)
      wait::Wait{thread, site, worker.experience, thread.now(), wait::default_allowance}.until(done);
    thread.settle();
    worker.is_waiting = worker.is_fellow = false;
    while (!done()) {
      if (config_.wait == WaitMode::spin) thread.relax();
      if (config_.wait == WaitMode::yield) thread.yield();
      worker.is_blocked = config_.wait == WaitMode::blocking;
      if (worker.is_blocked) thread.sleep_until(end + blocking_wake);
    }
    worker.is_blocked = false;
  }

  [[nodiscard]] int count(bool Worker::* state) const {
    return static_cast<int>(std::ranges::count_if(workers_, state));
  }

  int waiters_seen_by(Worker& worker) {
    if (!std::exchange(worker.is_waiting, true))
      worker.follows_another = std::exchange(latest_waiter_, &worker) != &worker;
    switch (kinship_) {
      case Kinship::threads:
        return count(&Worker::is_waiting);
      case Kinship::processes:
        return worker.follows_another ? 2 : 1;
      case Kinship::commands:
        return 1;
    }
    return 1;
  }

  const Config& config_;
  const StepShape shape_;
  const Kinship kinship_;
  std::mt19937 random_;
  std::vector<Worker> workers_;
  SimulatedCore core_;
  const Worker* latest_waiter_ = nullptr;
  double steps_ = 0;
  int met_ = 0;
};

}  // namespace

Pace pace_on_simulated_core(const Config& config, StepShape shape, Kinship kinship, Duration length, unsigned seed) {
  return Workers{config, shape, kinship, seed}.pace(length);
}

}  // namespace hostpace::bench
