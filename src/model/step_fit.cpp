#include "model/step_fit.hpp"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <ranges>

#include "model/step_shape.hpp"

namespace hostpace {
namespace {

constexpr double close_enough = 1.005;
// Loaders that are busy for this share of the time are taken to set the pace.
constexpr double loaders_at_limit = 0.95;
// A thread that works for this share of a step sets its pace. The rest went to interrupts and the like, not to waits.
constexpr double thread_at_limit = 0.9;
// A thread that runs ahead leaves its GPU idle only for its own work. One that is this much slower waits unseen.
constexpr double slower_than_running_ahead = 1.03;
// A step may be this much too slow, if it then keeps all of the thread's work.
constexpr double slower_for_all_work = 1.03;
constexpr int most_tried = 100;
constexpr int share_bits = 20;

/// Between 0 and 1.
template <class Rising>
double root_of(Rising rising) {
  return boost::math::tools::bisect(rising, 0.0, 1.0, boost::math::tools::eps_tolerance<double>{share_bits}).first;
}

class StepFit {
 public:
  StepFit(const Config& step, const ObservedPace& observed, const Box& box)
      : alone_(step), box_(box), period_(as_micros(observed.period)), thread_work_(as_micros(observed.thread_work)) {
    if (thread_work_ > period_ * thread_at_limit) thread_work_ = period_;
    alone_.cores = step.gpus;
    alone_.load = 0;
    alone_.quota = 0;
    alone_.load_command.clear();
    alone_.link = step.link ? step.link : observed.link;
    if (step.loaders > 0) alone_.loader_work = alone_.loader_wait = {};
    alone_.loaders = 0;
    alone_.host_work = alone_.launch_work = {};
  }

  /// The step with `share` of the program's own work exposed as host work, and its GPU time cut into `depth` kernels.
  /// It has the part `kept` of that work.
  [[nodiscard]] Config with(double share, int depth, double kept = 1) const {
    Config step = alone_;
    step.depth = depth;
    step.kernel = alone_.kernel * alone_.depth / depth;
    step.other_kernel = alone_.other_kernel * alone_.depth / depth;
    const StepShape bare = step_shape(step, operations_of(step), {}, costs_in({}, step, box_.timed_cpu_speed));
    const Micros own = kept * std::max(thread_work_ - bare.cpu() * bare.waits, 0.0) / step.gpus_per_thread();
    step.host_work = as_duration(own * share);
    step.launch_work = as_duration(own * (1 - share) / (step.graphs ? bare.waits : depth));
    return step;
  }
  [[nodiscard]] Micros period_of(const Config& step) const { return 1e6 * step.gpus / predict(step, box_).steps_per_s; }

  /// The most kernels at which the step can be quick enough, or as quick as it gets.
  [[nodiscard]] int depth() const {
    const int least = std::max(alone_.waits, 1);
    const Micros enough = std::max(period_, period_of(with(0, least, 0))) * close_enough;
    const auto depths = std::views::iota(least, alone_.depth + 1);
    const auto fits = [&](int depth) { return period_of(with(0, depth, 0)) <= enough; };
    return least - 1 + static_cast<int>(std::ranges::partition_point(depths, fits) - depths.begin());
  }

  [[nodiscard]] Config balanced() const {
    const int kernels = depth();
    const auto excess = [&](double share) { return period_of(with(share, kernels)) - period_; };
    if (excess(0) < 0) return with(excess(1) > 0 ? root_of(excess) : 1, kernels);
    // Several launches hide nearly all of their work, which is worth more than the last percent of the rate.
    if (!alone_.graphs && alone_.depth > std::max(alone_.waits, 1)) {
      const auto period_at = [&](int depth) { return period_of(with(0, depth)); };
      const int quickest =
          std::ranges::min(std::views::iota(kernels, std::min(alone_.depth, kernels + most_tried) + 1), {}, period_at);
      if (period_at(quickest) < period_ * slower_for_all_work) return with(0, quickest);
    }
    // Work before a step's only launch is exposed, where a real thread does most of it while its graph already runs.
    const Micros enough = std::max(period_, period_of(with(0, kernels, 0))) * close_enough;
    const auto excess_keeping = [&](double kept) { return period_of(with(0, kernels, kept)) - enough; };
    return with(0, kernels, excess_keeping(1) > 0 ? root_of(excess_keeping) : 1);
  }

 private:
  Config alone_;
  const Box& box_;
  Micros period_;
  Micros thread_work_;
};

/// `fitted` with no more host work than `most`, and the rest before its launches.
Config with_host_work_up_to(Config fitted, Duration most) {
  const Duration moved = std::max(fitted.host_work - most, Duration{});
  fitted.host_work -= moved;
  fitted.launch_work += moved / (fitted.graphs ? std::max(fitted.waits, 1) : fitted.depth);
  return fitted;
}

}  // namespace

Config fit_step(Config step, const ObservedPace& observed, const Box& box) {
  const Duration batch = observed.period * step.loaders;
  const bool loaders_limit = step.loaders > 0 && step.loader_work + step.loader_wait > batch * loaders_at_limit;
  const Micros period = as_micros(observed.period);

  const StepFit fit{step, observed, box};
  Config fitted = fit.balanced();
  if (loaders_limit) {
    fitted = with_host_work_up_to(fitted, step.host_work);
    step.loader_wait = std::max(batch - step.loader_work, Duration{});
  } else if (steps_ahead(step) == 0) {
    // What the thread's work does not explain is time in which the GPU idles all the same.
    fitted.host_work += as_duration(std::max(period - fit.period_of(fitted), 0.0) / step.gpus_per_thread());
  } else if (fit.period_of(fitted) * slower_than_running_ahead < period) {
    step.waits = 1;
    return fit_step(step, observed, box);
  } else {
    fitted = with_host_work_up_to(fitted, step.host_work);
  }
  for (const auto time : {&Config::kernel, &Config::other_kernel, &Config::host_work, &Config::launch_work})
    step.*time = fitted.*time;
  step.depth = fitted.depth;
  return step;
}

}  // namespace hostpace
