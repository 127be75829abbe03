#include <algorithm>

#include "findings/cause.hpp"
#include "findings/findings.hpp"

namespace hostpace {
namespace {

// With this many cores idle, a throttled thread was not waiting for its turn at one.
constexpr double clearly_idle_cores = 0.5;
constexpr double full_cores = 0.9;
constexpr double busy_cores = 0.7;

double figure_or_zero(const CellResult& cell, Metric metric) { return cell.has(metric) ? cell[metric].value : 0; }

/// What the step's own work takes, without any waiting.
double working_cpus(const CellResult& cell) {
  const Config& step = cell.config;
  return Seconds{step.thread_work() + step.loader_work}.count() * cell[Metric::steps_per_s].value;
}

/// In cores: what each cause kept from the threads.
IdleTime withheld_cores(const CellResult& cell, std::optional<double> quota) {
  const int threads = cell.config.launching_threads();
  const double got = cell[Metric::cpu_cores].value;
  const double load = figure_or_zero(cell, Metric::load_cores);
  const double outside = figure_or_zero(cell, Metric::outside_cores);
  // A thread that sleeps in its waits lacks CPU time only where none is to spare.
  const bool polls = traits_of(cell.config.wait).polls;
  const bool crowded = got + load + outside > cell.config.cores * full_cores;
  double missing = polls || crowded || was_throttled(cell) ? std::max(threads - got, 0.0) : 0;

  IdleTime cores;
  // A thread that gives way while it waits needs a core of its own only for its work.
  const bool holds_core = polls && cell.config.wait != WaitMode::yield;
  if (holds_core || working_cpus(cell) > cell.config.cores * busy_cores)
    cores.too_few_cores = take_from(missing, threads - cell.config.cores_for_threads());
  if (quota && was_throttled(cell)) {
    const bool had_room = cell.config.cores - got - load - outside > clearly_idle_cores;
    cores.quota = take_from(missing, had_room ? missing : std::min(threads, cell.config.cores) - *quota);
  }
  if (cell.config.has_load())
    cores.own_load = take_from(missing, disturbed(cell) ? missing * load / (load + outside) : missing);
  // A thread that sleeps, as at a barrier, gives up its CPU of itself.
  if (disturbed(cell) || (holds_core && !slept(cell))) cores.outside_load = missing;
  return cores;
}

}  // namespace

IdleTime idle_time_of(const CellResult& cell, std::optional<double> quota) {
  const Config& config = cell.config;
  const double steps_per_s = cell[Metric::steps_per_s].value / config.gpus;
  const double copy_gbps = figure_or_zero(cell, Metric::copy_gbps);
  const auto bytes = static_cast<double>(config.upload.count + config.download.count);
  double left = std::max(1 - cell[Metric::gpu_busy].value, 0.0);

  IdleTime idle = withheld_cores(cell, quota);
  idle.host_work = take_from(
      left, Seconds{config.slowed(config.host_work)}.count() * config.gpus_per_thread() / config.threads * steps_per_s);
  idle.copies = take_from(left, copy_gbps > 0 && !config.overlap ? bytes / (copy_gbps * 1e9) * steps_per_s : 0);
  // A kernel that is in flight runs on without its thread, so the GPU may lose less than the thread does.
  const double withheld = idle.too_few_cores + idle.quota + idle.own_load + idle.outside_load;
  const double lost = take_from(left, withheld / config.driving_threads() / config.threads);
  for (double* cause : {&idle.too_few_cores, &idle.quota, &idle.own_load, &idle.outside_load})
    *cause = withheld > 0 ? *cause * lost / withheld : 0;
  idle.launches = left;
  return idle;
}

}  // namespace hostpace
