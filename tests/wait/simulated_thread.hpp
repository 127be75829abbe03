// A thread on a simulated clock, so that the policy is tested without sleeping.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "wait/loop.hpp"

namespace hostpace::test {

using wait::Time;
using namespace std::chrono_literals;

struct Surroundings {
  Time oversleep = 6us;
  /// Sleeps beyond 200 µs wake later by up to this, as the core idles deeply.
  Time deep_idle_exit = 0us;
  /// How long a yield takes: a system call, another waiter's turn, or a busy neighbour's tick.
  Time yield = 250ns;
  /// The chance that a wake-up without help has to wait for a tick.
  double lost_wakeups = 0;
  /// When it does not, the thread is over its share, and all its nudges are wasted.
  bool help_works = true;
  /// The chance that another waiter is running when the thread wakes, and for how long it may go on.
  double collisions = 0;
  Time other_run = 0us;
  int waiters = 1;
  bool has_interrupts = true;
  /// The process is stopped for this long in its next sleep.
  Time suspension = 0s;
};

class SimulatedThread {
 public:
  struct Sleep {
    Time elapsed, length;
    Time idle;  ///< Since the last interrupt.
  };
  struct Outcome {
    Time late{}, cpu{};
    int yields = 0, helped_sleeps = 0, patient_sleeps = 0, short_slices = 0;
    std::vector<Sleep> sleeps;
  };

  Surroundings surroundings;
  double allowance = wait::default_allowance;
  Time host_work = 10us;
  Time asleep{};      ///< Between two waits, besides the host work.
  Time preempted{};   ///< The same, but others took that time from it.
  Time sleep_cost{};  ///< More host work, after a wait that has slept.
  /// Each step begins with a wait at another site, which finds nothing to wait for.
  bool downloads = false;
  /// It learns from each wait at the start of the next, as it does in the driver's loop.
  bool learns_late = false;
  /// At a time since its wait began.
  std::function<wait::Fellows(Time)> fellows_at = [](Time) { return wait::Fellows{}; };

  /// Host work, then one wait for work of this length.
  Outcome step(Time length) {
    if (downloads) wait::Wait{*this, download_history_, experience_, clock_, allowance}.until([] { return true; });
    const Time work = host_work + (outcome_.sleeps.empty() ? Time{} : sleep_cost);
    clock_ += work + asleep + preempted;
    cpu_time_ += work;
    start_ = clock_;
    outcome_ = {};
    if (learn_) std::exchange(learn_, nullptr)();
    auto done = [&] { return clock_ >= start_ + length; };
    wait::Wait ongoing{*this, history_, experience_, start_, allowance};
    if (learns_late) {
      while (!done()) ongoing.pause();
      ongoing.give_way();
      learn_ = [ongoing]() mutable { ongoing.finish(); };
    } else {
      ongoing.until(done);
    }
    outcome_.late = clock_ - start_ - length;
    return outcome_;
  }

  Time jittered(Time length, double jitter) { return length * (1 + jitter * (2 * chance() - 1)); }

  [[nodiscard]] Time now() const { return clock_; }
  [[nodiscard]] Time cpu_time() const { return cpu_time_; }
  static Time slice() { return 2800us; }
  [[nodiscard]] int waiters() const { return surroundings.waiters; }
  wait::Fellows fellows() { return fellows_at(clock_ - start_); }
  void relax() { use(200ns); }
  void yield() {
    ++outcome_.yields;
    use(250ns);
    clock_ += surroundings.yield - 250ns;
  }
  [[nodiscard]] bool was_switched_out() const { return surroundings.yield > 250ns; }
  bool set_interrupts(Time interval, int count) {
    if (surroundings.has_interrupts) last_interrupt_ = clock_ + interval * count;
    return surroundings.has_interrupts;
  }
  void sleep_until(Time due, wait::Help help, Time /*run*/) {
    const Time length = due - clock_;
    const Time idle = due - std::max(clock_, last_interrupt_);
    outcome_.sleeps.push_back({clock_ - start_, length, idle});
    const bool helped = help.nudging != wait::Nudging::none;
    outcome_.helped_sleeps += helped ? 1 : 0;
    outcome_.patient_sleeps += help.nudging == wait::Nudging::patient ? 1 : 0;
    outcome_.short_slices += help.short_slice ? 1 : 0;
    clock_ = due + (idle > 200us ? surroundings.deep_idle_exit * chance() : Time{});
    const bool lost = chance() < surroundings.lost_wakeups;
    if (lost && helped) nudges_ += surroundings.help_works ? 1 : 8;
    if (lost && (!helped || !surroundings.help_works)) clock_ += 4ms;
    if (chance() < surroundings.collisions) clock_ += surroundings.other_run * chance();
    clock_ += std::exchange(surroundings.suspension, 0s);
    use(jittered(surroundings.oversleep, 0.2));
  }
  int nudges() { return std::exchange(nudges_, 0); }
  void cancel_nudges() { nudges_ = 0; }
  void settle() {}

 private:
  double chance() { return std::uniform_real_distribution{}(random_); }
  void use(Time time) {
    clock_ += time;
    cpu_time_ += time;
    outcome_.cpu += time;
  }

  std::mt19937 random_{1};
  Time clock_ = 1s;
  Time start_{};
  Time cpu_time_{};
  Time last_interrupt_{};
  int nudges_ = 0;
  Outcome outcome_;
  wait::History history_;
  wait::History download_history_;
  wait::Experience experience_;
  std::function<void()> learn_;
};

}  // namespace hostpace::test
