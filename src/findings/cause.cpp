#include "findings/cause.hpp"

#include <algorithm>

#include "findings/findings.hpp"

namespace hostpace {
namespace {

// Something that is in use for this share of a step sets its pace.
constexpr double saturated = 0.85;

Cause loading_cause(const Config& step) {
  return step.loader_wait > step.loader_work ? Cause::storage : Cause::loaders;
}

/// What is left when the GPUs' threads have all the CPU that they want, and no copy or host work is under way.
Cause remaining_cause(const CellResult& cell, Seconds period) {
  const Config& step = cell.config;
  const Seconds batch = step.loader_work + step.loader_wait;
  if (step.loaders > 0 && batch / step.loaders > period * saturated) return loading_cause(step);
  const Seconds own = (step.thread_work() * step.gpus_per_thread() + step.thread_wait) / step.threads;
  if (own > period * saturated) return Cause::launching;
  if (step.loaders > 0 && step.own_threads() > step.cores) {
    if (was_throttled(cell)) return Cause::quota;
    if (cell[Metric::cpu_cores].value > step.cores * saturated) return Cause::cores;
  }
  if (step.has_exchanges() || (step.in_lockstep() && step.jitter > 0)) return Cause::peers;
  if (step.has_copies() && (step.overlap || !cell.has(Metric::copy_gbps))) return Cause::copies;
  // A wait is the lesser part of a step that has several launches for each.
  const bool mostly_launches = step.waits == 0 || step.launch_work > 0s || (step.depth > step.waits && !step.graphs);
  return mostly_launches ? Cause::launching : Cause::waiting;
}

}  // namespace

Cause main_cause(Losses losses) {
  losses.erase(Cause::gpu);
  const auto largest = std::ranges::max_element(losses, {}, &Losses::value_type::second);
  return largest != losses.end() && largest->second >= least_limit ? largest->first : Cause::gpu;
}

Cause job_cause(Losses losses) {
  if (1 - sum_of(losses, &Losses::value_type::second) >= nearly_always_busy) {
    losses.erase(Cause::launching);
    losses.erase(Cause::waiting);
  }
  return main_cause(losses);
}

Losses losses_of(const CellResult& cell, std::optional<double> quota) {
  if (!cell.losses.empty()) return cell.losses;
  if (cell.config.quota > 0) quota = std::min(cell.config.quota, quota.value_or(cell.config.quota));
  const IdleTime idle = idle_time_of(cell, quota);
  Losses losses{{Cause::launching, idle.host_work},
                {Cause::copies, idle.copies},
                {Cause::cores, idle.too_few_cores},
                {Cause::quota, idle.quota},
                {Cause::neighbours, idle.own_load + idle.outside_load}};
  const Config& step = cell.config;
  const Seconds period{step.gpus / cell[Metric::steps_per_s].value};
  // Without loaders, the GPU waits while its own thread prepares each batch.
  const double loading =
      step.loaders == 0 ? std::min((step.loader_work + step.loader_wait) / period, idle.launches) : 0;
  losses[loading_cause(step)] += loading;
  losses[remaining_cause(cell, period)] += idle.launches - loading;
  return losses;
}

std::string cause_text(Cause cause) {
  switch (cause) {
    case Cause::gpu:
      return "the GPU itself";
    case Cause::launching:
      return "the thread that launches the kernels";
    case Cause::waiting:
      return "the round trip of each wait";
    case Cause::loaders:
      return "too few data loaders";
    case Cause::storage:
      return "the storage that the loaders read";
    case Cause::copies:
      return "copying between host and GPU";
    case Cause::peers:
      return "waiting for the other GPUs";
    case Cause::cores:
      return "too few cores";
    case Cause::quota:
      return "the CPU quota";
    case Cause::neighbours:
      return "other programs on the same cores";
  }
  return {};
}

}  // namespace hostpace
