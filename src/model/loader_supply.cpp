#include "model/loader_supply.hpp"

#include <algorithm>
#include <cmath>

#include "model/core_sharing.hpp"

namespace hostpace {
namespace {

// Where threads only just outnumber the cores, loaders stand in each other's way while a core idles. With nearly a core
// for each, batches came this much later than their CPU time accounts for.
constexpr double most_imbalance = 0.18;
// Linux keeps moving threads, so a loader is on the fullest core for only this share of a batch. Where few cores are
// that full, the slowest loader is on one for at most this many times as long as the mean thread.
constexpr double time_on_fullest_core = 0.5;
constexpr double most_bad_luck = 2;

/// The busy threads on the slowest loader's core. Linux shares the time out as soon as a core goes idle. One with load
/// never does, so there it evens out whole threads at best.
double fullest_crowd(const LoaderSupply& supply, Micros workers_cpu) {
  const Config& config = supply.config;
  const auto load = static_cast<int>(std::lround(config.load * load_weight(config)));
  if (load == 0 || config.cores == 1) return 1;
  const int threads = config.launching_threads();
  const int all = threads + supply.loaders() + load;
  const int most = (all + config.cores - 1) / config.cores;
  const int fullest_cores = all - (most - 1) * config.cores;
  // Workers sleep for batches, and loaders on storage.
  const int workers = fullest_cores <= threads ? std::max(threads / config.cores, 1) : 0;
  const double worker_asleep = std::max(1 - config.loaders * workers_cpu / threads / supply.batch_cpu, 0.0);
  const int fellows = (supply.loaders() - 1) / config.cores;
  const Micros asleep = as_micros(config.loader_wait);
  const double on_fullest = std::min(time_on_fullest_core, most_bad_luck * fullest_cores * most / all);
  const double met = std::lerp(1.0 * all / config.cores, most, on_fullest);
  return std::max(met - workers * worker_asleep - fellows * asleep / (asleep + supply.batch_cpu * most),
                  1 + least_load_on_a_core(config));
}

}  // namespace

bool LoaderSupply::lacks_cores() const { return batch_cpu > 0 && config.own_threads() + config.load > config.cores; }

Micros LoaderSupply::between_batches(double at_work, Micros workers_cpu) const {
  const auto in_crowd = [&](double crowd) {
    return (batch_cpu * crowd + as_micros(config.loader_wait)) / config.loaders;
  };
  if (!lacks_cores()) return config.loaders > 0 ? in_crowd(1) : 0;
  // Each step waits for one loader in its turn, so the one with the fullest core sets the pace.
  return std::max(of_those_at_work(at_work, workers_cpu), in_crowd(fullest_crowd(*this, workers_cpu)));
}

Micros LoaderSupply::of_those_at_work(double at_work, Micros workers_cpu) const {
  const Micros unhindered = config.gpus * batch_cpu / at_work;
  const Micros cpu = unhindered * (at_work + config.load * load_weight(config)) + workers_cpu;
  const double cores_each = config.load == 0 && config.cores > 1 ? 1.0 * config.cores / config.own_threads() : 0;
  return std::max(unhindered, cpu / config.cores * (1 + most_imbalance * cores_each * cores_each));
}

bool LoaderSupply::has_more_than(double at_work, Micros period) const {
  return at_work + config.gpus * as_micros(config.loader_wait) / period < loaders();
}

}  // namespace hostpace
