#include "job/whole_runs.hpp"

#include <sys/resource.h>

#include <fstream>
#include <future>

#include "input/error.hpp"
#include "system/interrupt.hpp"

namespace hostpace {
namespace {

constexpr Duration look_interval = 100ms;

Seconds children_cpu_time() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) { return time.tv_sec * 1s + time.tv_usec * 1us; };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

/// Its wall time. A thread of its own sees the end at once.
Seconds run_to_end(JobRun& run, Duration start, const std::function<void()>& meanwhile) {
  auto end = std::async(std::launch::async, [&] {
    run.child().wait();
    return monotonic_now() - start;
  });
  while (end.wait_for(look_interval) != std::future_status::ready) {
    run.record().read();
    meanwhile();
    if (run.is_over() && !run.child().ending()) run.stop();
  }
  run.record().read();
  return end.get();
}

/// Steps of the first run's size, so that runs are compared on the same work.
double steps_per_s(const JobWindow& window, double calls_per_step) {
  double calls_per_s = 0;
  for (const Rank& rank : window.ranks) calls_per_s += rank.counts.calls / rank.counts.length.count();
  return calls_per_s / calls_per_step;
}

std::optional<JobTrial> one_run(const WholeRuns& runs, const Config& config, std::uint64_t seed) {
  JobStart start = runs.start;
  start.wait = config.wait;
  start.output = JobStart::Output::kept_aside;
  start.is_disposable = true;
  JobTrial result;
  Sample& sample = result.trial.sample;
  // It outlives the conditions, which refer to it, and counts only once it has been reaped.
  std::optional<JobRun> run;
  std::optional<Conditions> conditions{std::in_place, runs.stage, runs.place, config, seed};
  const CpuReading before = conditions->read_load();
  const Duration started = monotonic_now();
  {
    const ThreadPin pin{conditions->cpus()};
    run.emplace(runs.stage, start);
  }
  if (runs.only_counts) run->record().count_from_start();
  conditions->impose_on(*run);
  const Seconds wall = run_to_end(*run, started, runs.meanwhile);
  if (interrupted()) return std::nullopt;
  if (const auto failure = run->failure()) throw std::runtime_error("a run " + *failure);
  add_cpu_figures(sample, before, conditions->read_load(), config.cores);
  result.trial.read_back = conditions->read_back();
  result.trial.read_back.erase("worker_cpus");
  conditions.reset();

  result.window = past_steps(run->record()).value_or(JobWindow{});
  // Launches that were only counted may not show the same step, and the kernels' time is known for that one.
  for (Rank& rank : result.window.ranks) {
    if (runs.calls_per_step)
      rank.counts.steps = std::max(static_cast<int>(std::lround(rank.counts.calls / *runs.calls_per_step)), 1);
  }
  sample[Metric::wall_s] = wall.count();
  if (runs.figure) {
    const double figure = sample[Metric::figure] = figure_of(*run, *runs.figure);
    sample[Metric::steps_per_s] = runs.lower_is_better ? 1 / figure : figure;
  } else if (runs.calls_per_step) {
    if (result.window.ranks.empty()) throw std::runtime_error("a run made no steps, unlike the first");
    sample[Metric::steps_per_s] = steps_per_s(result.window, *runs.calls_per_step);
  } else {
    sample[Metric::steps_per_s] = 1 / wall.count();
  }
  const Seconds cpu_before = children_cpu_time();
  run.reset();
  sample[Metric::cpu_cores] = (children_cpu_time() - cpu_before) / wall;
  return result;
}

}  // namespace

double figure_of(const JobRun& run, const FigurePattern& pattern) {
  std::ifstream output{run.output_path()};
  return at_place("--figure", [&] { return pattern.last_in(output); });
}

std::optional<JobTrial> WholeRuns::run(const Config& config, std::uint64_t seed) const {
  return unsuspended_trial([&] { return one_run(*this, config, seed); });
}

}  // namespace hostpace
