#include "model/cell_model.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "model/core_sharing.hpp"
#include "model/link_sharing.hpp"
#include "model/loader_supply.hpp"
#include "model/seating.hpp"
#include "model/simulation.hpp"
#include "model/step_shape.hpp"

namespace hostpace {
namespace {

constexpr double micros_in_second = 1e6;
// What a core does with all its threads busy, beside one thread alone.
constexpr double smt_throughput = 1.25;
constexpr int smt_rounds = 20;
constexpr Micros quota_period = 100'000;
constexpr int loader_halvings = 14;
constexpr int quota_halvings = 8;
constexpr double quota_precision = 1e-9;

Micros exchange_time(const Config& config, const Box& box) {
  return config.has_exchanges() ? all_reduce_time(ring_in(box, config), config.all_reduce).*box.end * micros_in_second
                                : 0;
}

class CellModel {
 public:
  CellModel(const Config& config, const Box& box, const HostCosts& costs)
      : config_(config),
        box_(box),
        operations_(operations_of(config)),
        threads_(config.launching_threads()),
        costs_(costs_in(costs, config, box.timed_cpu_speed)),
        exchange_(exchange_time(config, box)),
        slowdown_(box.host_stretch.*box.end),
        link_times_(config.gpus),
        paces_(link_times_.size() * config.threads) {}

  Prediction predict() && {
    settle();
    if (const double siblings = smt_slowdown(); siblings > 1) {
      slowdown_ *= siblings;
      settle();
    }
    const Usage used = throttle(usage());

    Prediction prediction{.cpu_cores = used.workers + used.loaders,
                          .load_cores = used.load,
                          .was_simulated = std::ranges::any_of(paces_, &Pace::was_simulated)};
    std::vector<Micros> periods(config_.gpus);
    for (std::size_t gpu = 0; gpu < periods.size(); ++gpu) {
      periods[gpu] = period_of(gpu);
      prediction.steps_per_s += micros_in_second / periods[gpu];
    }
    prediction.slowest_steps_per_s = micros_in_second / std::ranges::max(periods);
    prediction.gpu_busy = prediction.steps_per_s * Seconds{config_.kernel}.count() * config_.depth / config_.gpus;
    if (config_.has_copies()) prediction.link_use = link_use(config_, box_.routes, periods);
    return prediction;
  }

 private:
  struct Usage {
    double workers = 0;
    double loaders = 0;
    double load = 0;

    [[nodiscard]] double all() const { return workers + loaders + load; }
  };

  /// A cell that runs for a share of each period.
  struct Throttled {
    double running = 1;
    std::vector<Pace> paces;
    Usage used;

    void blend(const Throttled& other, double of_other) {
      for (std::size_t worker = 0; worker < paces.size(); ++worker)
        paces[worker].period = 1 / std::lerp(1 / paces[worker].period, 1 / other.paces[worker].period, of_other);
      for (const auto part : {&Usage::workers, &Usage::loaders, &Usage::load})
        used.*part = std::lerp(used.*part, other.used.*part, of_other);
    }
  };

  [[nodiscard]] bool in_step() const { return config_.in_lockstep() || threads_ < config_.gpus; }
  /// `paces_` has the first thread of each GPU, then the second of each, and so on.
  [[nodiscard]] std::size_t gpu_of(std::size_t worker) const { return worker % link_times_.size(); }
  [[nodiscard]] Micros period_of(std::size_t gpu) const {
    if (config_.threads == 1) return paces_[gpu].period;
    double rate = 0;
    for (std::size_t worker = gpu; worker < paces_.size(); worker += link_times_.size())
      rate += 1 / paces_[worker].period;
    return 1 / rate;
  }
  /// Makes all of a GPU's threads wait longer, if that is needed for its steps to come no closer than this.
  void hold_gpu(std::size_t gpu, Micros period) {
    const double factor = period / period_of(gpu);
    for (std::size_t worker = gpu; worker < paces_.size(); worker += link_times_.size())
      hold(paces_[worker], paces_[worker].period * factor);
  }
  /// The loaders' CPU time for one batch.
  [[nodiscard]] Micros batch_cpu() const {
    return config_.loaders > 0 ? as_micros(config_.loader_work) * slowdown_ : 0;
  }

  /// Most workers' copies take as long as those of the one before, so the last shape is kept.
  const StepShape& shape_of(std::size_t worker) {
    const Timings timings{link_times_[gpu_of(worker)], exchange_, slowdown_};
    if (std::exchange(last_timings_, timings) != timings)
      last_shape_ = step_shape(config_, operations_, timings, costs_);
    return last_shape_;
  }

  /// The more loaders are at work, the more batches come and the slower the workers run. It settles where the two
  /// paces meet, or where every loader that is not asleep on storage is at work.
  void settle() {
    const LoaderSupply supply{config_, batch_cpu()};
    if (supply.lacks_cores()) {
      double enough = supply.loaders();
      double too_few = 0;
      for (int halving = 0; halving < loader_halvings; ++halving) {
        seating_.loaders_at_work = (too_few + enough) / 2;
        pace_workers();
        const Micros supplied = supply.of_those_at_work(seating_.loaders_at_work, workers_cpu());
        const bool needs_more = supply.has_more_than(seating_.loaders_at_work, supplied) && supplied > period_of(0);
        (needs_more ? too_few : enough) = seating_.loaders_at_work;
      }
      seating_.loaders_at_work = enough;
    }
    pace_workers();
    const Micros batches = supply.between_batches(seating_.loaders_at_work, workers_cpu());
    // A worker sleeps while it waits for a batch.
    for (Pace& pace : paces_) pace.period = std::max(pace.period, batches * config_.threads);
  }

  /// For one step of each GPU.
  [[nodiscard]] Micros workers_cpu() const {
    return sum_of(std::span{paces_}.first(threads_), &Pace::cpu) / config_.threads;
  }

  void pace_workers() {
    for (std::size_t gpu = 0; gpu < link_times_.size(); ++gpu)
      link_times_[gpu] = link_time_alone(config_, box_.routes, gpu);
    share_cores();
    if (config_.has_copies() && !box_.routes.links.empty()) share_links();
    if (in_step()) keep_in_step();
  }

  /// Most workers are like one before them, and are not worked out again.
  void share_cores() {
    if (config_.threads > 1) return share_cards();
    std::vector<std::size_t> unlike;
    for (std::size_t worker = 0; worker < paces_.size(); ++worker) {
      const Company company = seating_.company_of(worker);
      const auto twin = std::ranges::find_if(unlike, [&](std::size_t other) {
        return link_times_[gpu_of(other)] == link_times_[gpu_of(worker)] && seating_.company_of(other) == company;
      });
      if (twin != unlike.end()) {
        paces_[worker] = paces_[*twin];
      } else {
        paces_[worker] = pace_on_core(config_, shape_of(worker), company, costs_);
        unlike.push_back(worker);
      }
    }
  }

  /// A GPU's several threads tie its cores together, and so are simulated as one scene. Most GPUs are like the last.
  void share_cards() {
    std::optional<std::tuple<Scene, double, Micros>> last;
    Pace pace;
    for (int gpu = 0; gpu < config_.gpus; ++gpu) {
      Scene scene = seating_.scene_of(gpu);
      const double busy = seating_.busy_beside(gpu);
      if (const std::tuple situation{scene, busy, link_times_[gpu]}; std::exchange(last, situation) != situation) {
        pace = beside_mean(busy, scene.gpus * config_.threads, [&](int others) {
          scene.load = others;
          return simulated_pace(config_, shape_of(gpu), scene, costs_);
        });
      }
      for (std::size_t worker = gpu; worker < paces_.size(); worker += link_times_.size()) paces_[worker] = pace;
    }
  }

  /// Overlapped copies matter only where they outlast the kernels, and then they never pause.
  void share_links() {
    std::vector<Micros> between(link_times_.size());
    for (std::size_t gpu = 0; gpu < between.size() && !config_.overlap; ++gpu)
      between[gpu] = std::max(period_of(gpu) - link_times_[gpu], 0.0);
    link_times_ = link_times_together(config_, box_.routes, between);
    share_cores();
    for (std::size_t gpu = 0; gpu < between.size(); ++gpu) hold_gpu(gpu, between[gpu] + link_times_[gpu]);
  }

  /// All go at the pace of the slowest, and a stall of any one is a stall of all.
  void keep_in_step() {
    Micros slowest = 0;
    Micros stalls = 0;
    for (std::size_t worker = 0; worker < paces_.size(); ++worker) {
      const Pace& pace = paces_[worker];
      slowest = std::max(
          slowest, threads_ > 1 ? lockstep_period(config_, shape_of(worker), seating_.company_of(worker), pace, costs_)
                                : pace.period);
      if (threads_ > 1) stalls += pace.stall;
    }
    for (Pace& pace : paces_) slowest = std::max(slowest, pace.period - std::min(stalls, costs_.tick));
    for (Pace& pace : paces_) hold(pace, slowest + std::min(stalls, costs_.tick));
  }

  /// Makes a worker wait longer in each step. One that polls uses its share of the core all the while.
  void hold(Pace& pace, Micros period) const {
    if (period <= pace.period) return;
    if (traits_of(config_.wait).polls) pace.cpu *= period / pace.period;
    pace.period = period;
  }

  /// From how many of a core's threads are busy. Loaders that are slowed stay busy for longer, and so slow each other.
  [[nodiscard]] double smt_slowdown() const {
    if (!box_.whole_cores || config_.cores <= *box_.whole_cores) return 1;
    const Usage wanted = usage();
    double slowdown = 1;
    for (int round = 0; round < smt_rounds; ++round) {
      const double loaders = std::min<double>(wanted.loaders * slowdown, config_.gpus * config_.loaders);
      const double busy = std::min<double>(wanted.workers + wanted.load + loaders, config_.cores);
      const double on_a_core = std::max(1.0, busy / *box_.whole_cores);
      slowdown = on_a_core / std::lerp(1.0, smt_throughput, std::min(on_a_core - 1, 1.0));
    }
    return slowdown;
  }

  [[nodiscard]] Usage usage() const {
    Usage used;
    for (int core = 0; core < std::min(config_.cores, threads_ + config_.load); ++core) {
      double busy = 0;
      for (int seat = core; seat < seating_.seats(); seat += config_.cores) {
        for (int worker = seat; worker < threads_; worker += seating_.seats())
          busy += paces_[worker].cpu / paces_[worker].period;
      }
      // A GPU's several threads have one mean pace, whatever their cores.
      if (const int used_cores = std::min(seating_.seats(), config_.cores); config_.threads > 1 && core < used_cores)
        busy = sum_of(paces_, [](const Pace& pace) { return pace.cpu / pace.period; }) / used_cores;
      busy = std::min(busy, 1.0);
      used.workers += busy;
      const double wanted = load_demand(config_, seating_.company_on(core).load);
      // Polling workers take up whatever resting load leaves; sleeping ones take the same share throughout.
      used.load += traits_of(config_.wait).polls ? std::min(wanted, 1 - busy) : wanted * (1 - busy);
    }
    if (!config_.deals_load()) used.load = config_.load * load_demand(config_, 1);
    for (const Pace& pace : paces_) used.loaders += batch_cpu() / pace.period;
    used.loaders = std::min(used.loaders, config_.cores - used.workers);
    used.load = std::clamp(config_.cores - used.workers - used.loaders, 0.0, used.load);
    return used;
  }

  /// The whole cell runs until it has used the period's quota, and then stands still. Kernels run on meanwhile, which
  /// leaves more steps to be paid for, so it may stop sooner than its usual CPU time suggests.
  Usage throttle(Usage wanted) {
    if (config_.quota <= 0 || wanted.all() <= config_.quota) return wanted;
    Throttled more = run_for(config_.quota / wanted.all(), wanted);
    if (more.used.all() > config_.quota * (1 + quota_precision)) {
      Throttled less = run_for(std::min(1.0 * config_.quota / config_.cores, more.running), wanted);
      for (int halving = 0; halving < quota_halvings; ++halving) {
        Throttled middle = run_for(std::sqrt(less.running * more.running), wanted);
        (middle.used.all() > config_.quota ? more : less) = std::move(middle);
      }
      // The pace jumps where a step just fits a period. The cell then goes now at one pace, now at the other.
      more.blend(less, std::min((more.used.all() - config_.quota) / std::abs(more.used.all() - less.used.all()), 1.0));
    }
    paces_ = std::move(more.paces);
    return more.used;
  }

  Throttled run_for(double running, const Usage& wanted) {
    // To loaders that never rest, the cores are slower by that share. Their sleep goes on in the pauses.
    const LoaderSupply supply{config_, batch_cpu() / running};
    const Micros work = shape_of(0).cpu() * shape_of(0).waits * threads_ / config_.threads / running;
    const Micros batches = supply.between_batches(supply.loaders(), work);
    std::vector<Pace> paces = paces_;
    Usage needed;
    for (int worker = 0; worker < std::ssize(paces); ++worker) {
      Pace& pace = paces[worker];
      const StepShape& step = shape_of(in_step() ? 0 : worker);
      const Micros part = pace.period / step.waits;
      const Micros away = std::min(step.away + step.asleep / step.waits, part);
      pace.period = step.waits * period_in_turns({.host = part - away,
                                                  .away = away,
                                                  .issue = std::min(step.hidden, away),
                                                  .hidden = std::min(step.hidden, away),
                                                  .trailing = std::min(step.trailing, away),
                                                  .spread = step.spread},
                                                 quota_period * running, quota_period * (1 - running));
      pace.period = std::max(pace.period, batches * config_.threads);
      if (worker < threads_) needed.workers += step.cpu() * step.waits / pace.period;
      needed.loaders += batch_cpu() / pace.period;
    }
    // In that time the job has its fair share of the cores or all that the load leaves.
    const double fair = config_.own_threads() / (config_.own_threads() + config_.load * load_weight(config_));
    const double room = std::max(config_.cores * fair, config_.cores - wanted.load) * running;
    const double over = std::max(1.0, (needed.workers + needed.loaders) / room);
    for (Pace& pace : paces) pace.period *= over;
    needed.loaders /= over;
    needed.workers = std::min(std::max(needed.workers / over, wanted.workers * running), room - needed.loaders);
    needed.load = std::clamp(config_.cores * running - needed.all(), 0.0, wanted.load * running);
    return {running, std::move(paces), needed};
  }

  const Config& config_;
  const Box& box_;
  std::vector<Operation> operations_;
  int threads_;
  HostCosts costs_;
  Micros exchange_;
  double slowdown_;
  Seating seating_{config_};
  std::vector<Micros> link_times_;
  std::vector<Pace> paces_;
  std::optional<Timings> last_timings_;
  StepShape last_shape_;
};

}  // namespace

Prediction predict_steady(const Config& config, const Box& box, const HostCosts& costs) {
  return CellModel{config, box, costs}.predict();
}

}  // namespace hostpace
