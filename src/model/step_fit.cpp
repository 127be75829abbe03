#include "model/step_fit.hpp"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <utility>

#include "model/step_shape.hpp"

namespace hostpace {
namespace {

constexpr double close_enough = 1.005;
// Loaders that are busy for this share of the time are taken to set the pace.
constexpr double loaders_at_limit = 0.95;
// So are those that are busy for the first share, if the card idles for the second while the thread does nothing.
constexpr double loaders_near_limit = 0.6;
constexpr double awaits_loaders_from = 0.1;
// A thread that works for this share of a step sets its pace. The rest went to interrupts and the like, not to waits.
constexpr double thread_at_limit = 0.9;
// A thread that runs ahead leaves its GPU idle only for its own work. One that is this much slower waits unseen.
constexpr double slower_than_running_ahead = 1.03;
// Several threads that are this much slower than their card allows are held up by something else.
constexpr double slower_than_card = 1.03;
// Threads that a lock holds up reach the card one by one. If so many wait for it on average, and yet they are this much
// slower than it allows, they come all at once and leave it idle in between.
constexpr double waiting_in_rounds = 1.5;
constexpr double slower_in_rounds = 1.1;
// Of a core, for the work of all of them.
constexpr double threads_meet_from = 0.35;
// Where Python's lock passes between cores, threads sleep for it, and then work with cold caches. On one core, ten
// servers saved about this much CPU time for each sleep that they had on many. None saved much more than the time of
// those sleeps, or than this share of its work.
constexpr Micros lock_passing = 30;
constexpr double most_lock_passing = 0.55;
// Two threads that take turns on idle cores each find theirs cold. On one core, or on cores that were kept busy,
// PyTorch steps of 1 to 21 ms saved about this much CPU time for each backward pass, and this share of the less busy
// thread's work.
constexpr Micros backward_passing = 350;
constexpr double backward_passing_of_work = 0.14;
// The driver's calls may leave little of the work to be slowed.
constexpr double most_fitted_slowdown = 2.5;
// The period is known exactly, but the kernels' time and the thread's work may be overstated by this share.
constexpr double most_trimmed = 0.05;
// Frameworks take 5 to 30 us for a launch. A thread that works for much longer than that does something else too.
constexpr Micros most_launch_work = 60;
// Each number of kernels that is tried is this share of the one before.
constexpr double fewer_kernels = 0.95;
constexpr int work_rounds = 4;
constexpr std::uintmax_t fit_halvings = 24;

template <class Rising>
double root_of(Rising rising, double low, double high) {
  std::uintmax_t left = fit_halvings;
  return boost::math::tools::bisect(rising, low, high, [](double, double) { return false; }, left).second;
}

class StepFit {
 public:
  StepFit(const Config& step, const ObservedPace& observed, const Box& box)
      : alone_(step),
        box_(box),
        period_(as_micros(observed.period)),
        thread_work_(as_micros(observed.thread_work)),
        second_work_(as_micros(observed.second_thread_work)) {
    alone_.load = 0;
    alone_.quota = 0;
    alone_.load_command.clear();
    alone_.link = step.link ? step.link : observed.link;
    if (step.loaders > 0) alone_.loader_work = alone_.loader_wait = {};
    alone_.loaders = 0;
    alone_.cores = alone_.ample_cores();
    alone_.host_work = alone_.launch_work = alone_.hidden_work = {};
    if (observed.is_interpreted && step.threads > 1)
      passing_ = time_passing(std::min(observed.sleeps * lock_passing, as_micros(observed.asleep)));
    if (observed.is_interpreted && observed.could_spread && step.has_second_thread())
      passing_ = time_passing(step.backward_passes * backward_passing + second_work_ * backward_passing_of_work);
    if (thread_work_ > period_ * step.threads * thread_at_limit)
      thread_work_ += std::max(period_ - period_of(with(0, step.depth)), 0.0) * step.threads;
  }

  [[nodiscard]] Micros period_of(const Config& step) const { return 1e6 * step.gpus / predict(step, box_).steps_per_s; }

  /// The step that comes nearest to the period, with no more than this share of its work exposed.
  [[nodiscard]] Config nearest(double most_exposed) const {
    const int kernels = depth();
    const Micros wanted = std::max(period_, period_of(with(-most_trimmed, kernels)) * close_enough);
    const auto excess = [&](double exposure) { return period_of(with(exposure, kernels)) - wanted; };
    if (std::abs(excess(0)) < wanted * (close_enough - 1)) return with(0, kernels);
    if (excess(most_exposed) <= 0) return with(most_exposed, kernels);
    return with(root_of(excess, -most_trimmed, most_exposed), kernels);
  }

  [[nodiscard]] Duration sleep_to_match(Config step, Duration Config::* kind) const {
    step.thread_wait = step.loader_wait = {};
    const auto excess = [&](Micros sleep) {
      step.*kind = as_duration(sleep);
      return period_of(step) - period_;
    };
    if (excess(0) > period_ * (1 - close_enough)) return {};
    return as_duration(root_of(excess, 0, 2 * period_ * step.threads));
  }

 private:
  [[nodiscard]] Micros cpu_of(const Config& step) const {
    const StepShape shape = step_shape(step, operations_of(step), {}, costs_in({}, step, box_.timed_cpu_speed));
    return shape.cpu() * shape.waits;
  }

  /// Without what the driver's own calls lose on several cores.
  [[nodiscard]] Micros time_passing(Micros expected) const {
    Config on_one_core = alone_;
    on_one_core.cores = 1;
    const Micros all = std::min(expected, thread_work_ * most_lock_passing);
    return std::max(all - (cpu_of(alone_) - cpu_of(on_one_core)), 0.0);
  }

  /// The step with its GPU time cut into `depth` kernels. The greater the exposure, the longer it is: a positive one is
  /// the share of the thread's work that no kernel covers, and a negative one is trimmed off that work and the kernels.
  [[nodiscard]] Config with(double exposure, int depth) const {
    const double kept = 1 + std::min(exposure, 0.0);
    Config step = alone_;
    step.depth = depth;
    for (Duration* kernel : {&step.kernel, &step.other_kernel})
      *kernel = as_duration(as_micros(*kernel) * kept * alone_.depth / depth);
    // Calls that queue for the driver's lock take less beside more work, so the work is found in rounds.
    Micros own = 0;
    for (int round = 0; round < work_rounds; ++round) {
      own = std::max(own + (kept * thread_work_ - cpu_of(step)) / step.gpus_per_thread(), 0.0);
      share_out(step, own, std::max(exposure, 0.0));
    }
    return step;
  }

  void share_out(Config& step, Micros work, double exposed) const {
    if (passing_ > 0 && work > 0) step.lock_slowdown = work / std::max(work - passing_, work / most_fitted_slowdown);
    work /= step.lock_slowdown;
    // Nothing covers the work before a wait's first launch, so that must be little. Of an only launch, it would be all.
    const int waits = std::max(step.waits, 1);
    const Micros each = std::min(most_launch_work, most_trimmed * period_ * step.threads / waits);
    Micros for_launches = alone_.launches() > waits ? each * alone_.launches() : 0;
    // The second thread does half of that, and the length of its turns decides the job's share of a core.
    if (step.has_second_thread()) for_launches = std::min(for_launches, 2 * work * second_work_ / thread_work_);
    if (step.passes_lock()) {
      // What is exposed is done under the lock.
      const Micros launching = std::min(work * exposed, for_launches);
      step.launch_work = as_duration(launching / step.launches());
      step.host_work = as_duration(work * exposed - launching);
      step.hidden_work = as_duration(work * (1 - exposed));
      return;
    }
    const Micros hidden = std::max(work - for_launches, 0.0);
    step.host_work = as_duration(work * exposed);
    step.hidden_work = as_duration(hidden * (1 - exposed));
    step.launch_work = as_duration((work - hidden) * (1 - exposed) / step.launches());
  }

  /// The most kernels with which the step is quick enough, or as quick as it gets. Fewer leave fewer gaps, but expose
  /// more work before the first.
  [[nodiscard]] int depth() const {
    // Each launch passes the lock, so fewer would make another step.
    if (alone_.passes_lock()) return alone_.depth;
    std::vector<int> depths{alone_.depth};
    const int least = std::max({alone_.waits, 2 * alone_.backward_passes, 1});
    while (depths.back() > least) depths.push_back(std::max(static_cast<int>(depths.back() * fewer_kernels), least));
    const auto periods = mapped(depths, [&](int depth) { return period_of(with(0, depth)); });
    const Micros enough = std::max(period_, std::ranges::min(periods)) * close_enough;
    return depths[std::ranges::find_if(periods, [&](Micros period) { return period <= enough; }) - periods.begin()];
  }

  Config alone_;
  const Box& box_;
  Micros period_;
  Micros thread_work_;
  Micros second_work_;  ///< The second thread's part of that.
  Micros passing_ = 0;  ///< The part of that which goes on passing Python's lock, or the launches, between cores.
};

/// Of threads that hold each other up. They only sleep for each other if their rounds would be too slow.
Config interlocked(Config step, const ObservedPace& observed, const Box& box) {
  const StepFit fit{step, observed, box};
  const bool has_rounds = step.interlock != Interlock::off;
  Config fitted = fit.nearest(has_rounds ? 1 : 0);
  if (has_rounds && fit.period_of(fitted) > as_micros(observed.period) * slower_than_card) {
    step.interlock = Interlock::off;
    return interlocked(step, observed, box);
  }
  fitted.thread_wait = fit.sleep_to_match(fitted, &Config::thread_wait);
  return fitted;
}

}  // namespace

Config fit_step(Config step, ObservedPace observed, const Box& box) {
  const Duration batch = observed.period * step.loaders;
  const double loaders_busy = step.loaders > 0 ? Seconds{step.loader_work + step.loader_wait} / batch : 0;
  const bool loaders_limit = loaders_busy > loaders_at_limit;
  const bool runs_ahead = steps_ahead(step) > 0;
  const Micros period = as_micros(observed.period);

  if (loaders_limit && step.loader_work > batch) {
    // More than the loaders can have done is their helpers' work, as in pinning memory. The thread has time for it.
    const Duration helpers = std::exchange(step.loader_work, batch) - batch;
    const Duration room = std::chrono::round<Duration>(observed.period * thread_at_limit) - observed.thread_work;
    observed.thread_work += std::clamp(room, Duration{}, helpers);
  }
  const StepFit fit{step, observed, box};
  Config fitted = fit.nearest(loaders_limit || runs_ahead || step.threads > 1 ? 0 : 1);
  if (loaders_limit) {
    step.loader_wait = std::max(batch - step.loader_work, Duration{});
  } else if (step.threads > 1) {
    // Unless the card sets their pace, the threads sleep: for input if they do little else, or for each other.
    const bool are_busy = observed.thread_work >= observed.period * threads_meet_from;
    const bool lack_input = step.loaders == 0 && !are_busy && observed.asleep > observed.period * step.threads / 2;
    const bool are_held_up = fit.period_of(fitted) * slower_than_card < period;
    const bool come_at_once = observed.waiting > waiting_in_rounds && fit.period_of(fitted) * slower_in_rounds < period;
    const bool take_turns = are_busy && observed.is_interpreted && !come_at_once;
    if (step.loaders == 0) step.loader_wait = {};
    if (are_held_up && lack_input) {
      step.loader_wait = fit.sleep_to_match(fitted, &Config::loader_wait);
    } else if (are_held_up || take_turns) {
      step.interlock = take_turns ? Interlock::python : Interlock::rounds;
      fitted = interlocked(step, observed, box);
      step.interlock = fitted.interlock;
      step.thread_wait = fitted.thread_wait;
    }
  } else if (!runs_ahead) {
    const Micros unexplained = std::max(period - fit.period_of(fitted), 0.0);
    if (unexplained > period * awaits_loaders_from && loaders_busy > loaders_near_limit) {
      step.loader_wait = batch - step.loader_work;
      return fit_step(step, observed, box);
    }
    // What the thread's work does not explain is time in which the GPU idles all the same.
    fitted.host_work += as_duration(unexplained / step.gpus_per_thread() / fitted.lock_factor());
  } else if (fit.period_of(fitted) * slower_than_running_ahead < period) {
    step.waits = 1;
    return fit_step(step, observed, box);
  }
  for (const auto time :
       {&Config::kernel, &Config::other_kernel, &Config::host_work, &Config::launch_work, &Config::hidden_work})
    step.*time = fitted.*time;
  step.depth = fitted.depth;
  step.lock_slowdown = fitted.lock_slowdown;
  return step;
}

}  // namespace hostpace
