#include "bench/own_clock.hpp"

#include <fmt/format.h>

#include <numeric>
#include <random>
#include <thread>

#include "job/job_run.hpp"
#include "job/observer.hpp"
#include "job/sampler.hpp"
#include "output/text.hpp"
#include "results/estimate.hpp"
#include "runner/load_threads.hpp"

namespace hostpace::bench {
namespace {

// A host's own speed changes by tens of percent within a tenth of a second.
constexpr int steps_in_cost_turn = 6;
// A job reads its clock up to about a step late, and the next turn must not show in the reading.
constexpr double steps_of_reading_lag = 1.2;
// As often as the observer reads it.
constexpr Seconds tree_interval = 400ms;

constexpr Seconds held_freedom = 20ms;
constexpr Seconds held_settling = 200ms;
constexpr Seconds held_learning = 1s;
constexpr Seconds held_window = 450ms;
// So many of each loader's batches may have been made, or begun, under the last cell's conditions.
constexpr double held_loader_rounds = 1.5;
// Those that they had fetched ahead take longer to use up. Loaders too slow for several rounds in this time have none.
constexpr Seconds held_draining = 600ms;
constexpr int least_passes = 4;
constexpr double sure_standard_error = 0.01;
// Each hold has a new one, so that its wait learns from nothing.
constexpr unsigned first_held_situation = 1'000'000;

double rate_in_windows(const ExaminedJob& job, const CellResult& cell) {
  std::vector<double> rates;
  for (const std::string& window : cell.read_back.at("windows_s")) {
    const auto ends = words_of(window);
    rates.push_back(job.own_rate(Seconds{std::stod(ends.at(0))}, Seconds{std::stod(ends.at(1))}));
  }
  return estimate_mean(rates).value;
}

/// Loaders hand their batches over in turn, so only whole rounds of them give the rate. It is timed from each step of
/// the first round to the same step of the last.
double rate_over_rounds(const ExaminedJob& job, ExaminedJob::Progress first, int loaders) {
  const double steps = job.await_progress({.time = first.time + held_window}).steps - first.steps;
  const double span = std::max(std::round(steps / loaders) - 1, 1.0) * loaders;
  double made = 0;
  Seconds time{};
  for (int start = 0; start < loaders; ++start) {
    const auto from = job.await_progress({first.steps + start});
    const auto to = job.await_progress({from.steps + span});
    made += to.steps - from.steps;
    time += to.time - from.time;
  }
  return made / time.count();
}

double rate_when_held(const Host& host, const ExaminedJob& job, const CellResult& cell, Holding holding,
                      unsigned situation) {
  const Config& config = cell.config;
  const CpuSet cpus = parse_cpu_list(cell.read_back.at("cell_cpus").at(0));
  // Threads stay where they are put, so the last cell must not decide that for this one.
  job.keep_on(host.allowed());
  std::this_thread::sleep_for(held_freedom);
  const LoadThreads load{
      host, mapped(value_in(cell.read_back, "load_cpus"), [](const auto& list) { return parse_cpu_list(list); }),
      LoadKind::cpu, LoadPriority::normal, 1};
  job.keep_on(cpus);
  job.tally().switch_to(mode_for(config.wait), situation);
  const bool learns = config.wait == WaitMode::adaptive && config.load > 0;
  const Seconds settling = learns ? held_learning : holding.loaders > 0 ? held_draining : held_settling;
  const auto begun = job.await_progress({.time = monotonic_now()});
  const auto first = job.await_progress({begun.steps + held_loader_rounds * holding.loaders, begun.time + settling});
  if (holding.loaders > 0) return rate_over_rounds(job, first, holding.loaders);
  const auto last = job.await_progress({first.steps + 1, first.time + held_window});
  return (last.steps - first.steps) / (last.time - first.time).count();
}

double relative_error(const std::vector<double>& rates) { return standard_error(rates) / estimate_mean(rates).value; }

/// For each cell, a rate from each pass.
std::vector<std::vector<double>> held_rates(const Host& host, const ExaminedJob& job, const Result& result,
                                            Holding holding) {
  std::vector<std::vector<double>> rates(result.cells.size());
  std::vector<std::size_t> order(rates.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{result.settings.seed};
  const Seconds end = monotonic_now() + holding.limit;
  unsigned situation = first_held_situation;
  for (int pass = 0; holding.limit > 0s && (pass < least_passes || monotonic_now() < end); ++pass) {
    if (pass >= least_passes && std::ranges::max(mapped(rates, relative_error)) <= sure_standard_error) break;
    std::ranges::shuffle(order, random);
    for (const std::size_t index : order) {
      const Seconds from = monotonic_now();
      rates[index].push_back(rate_when_held(host, job, result.cells[index], holding, situation++));
      fmt::print(stderr, "held cell {} from {:.3f}: {} steps/s\n", index, from.count(), rounded(rates[index].back()));
    }
  }
  return rates;
}

/// `errors` has each cell's rate over its reference.
std::vector<double> errors_of_pairs(const std::vector<double>& errors) {
  std::vector<double> pairs;
  for (std::size_t one = 0; one < errors.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) pairs.push_back(std::abs(errors[one] / errors[other] - 1));
  }
  return pairs;
}

std::string speed_while_observed(const ExaminedJob& job, SharedRecord& record, Seconds step, Seconds length) {
  TreeSampler sampler{{}, job.pid()};
  std::vector<Seconds> times{monotonic_now()};
  for (Seconds sampled{}; times.back() - times.front() < length;) {
    record.read();
    if (times.back() - sampled > tree_interval) {
      sampled = times.back();
      sampler.sample(monotonic_now());
    }
    std::this_thread::sleep_for(step * steps_in_cost_turn);
    record.stop();
    times.emplace_back(monotonic_now());
    record.forget(Duration::max());
    std::this_thread::sleep_for(step * steps_in_cost_turn);
    times.emplace_back(monotonic_now());
  }
  std::vector<double> logarithms;
  const auto rate_in = [&](std::size_t turn) {
    return job.own_rate(times[turn], times[turn + 1] - step * steps_of_reading_lag);
  };
  for (std::size_t turn = 0; turn + 2 < times.size(); turn += 2)
    logarithms.push_back(std::log(rate_in(turn) / rate_in(turn + 1)));
  const Estimate change = estimate_difference(logarithms);
  return fmt::format("{:.3f} ±{:.3f} in {} turns", std::exp(change.value), change.half_width(), logarithms.size());
}

}  // namespace

std::string signed_percent(double share) { return fmt::format("{:+.1f}%", share * 100); }

std::string cost_of_observing(const ExaminedJob& job, SharedRecord& record, Seconds length) {
  JobObserver observer{record, job.pid(), [&] { return job.has_ended(); }};
  if (!observer.await_steps()) throw std::runtime_error("the job has ended");
  const Seconds now = monotonic_now();
  const Seconds step{1 / job.own_rate(now - 1s, now)};
  const std::string steady = speed_while_observed(job, record, step, length);
  record.record_every_call();
  return fmt::format("speed while observed ÷ speed while not: {} once its steps are known; {} until then", steady,
                     speed_while_observed(job, record, step, length / 4));
}

std::string ratio_errors(const std::string& reference, const std::vector<double>& pairs) {
  if (pairs.empty()) return "";
  return fmt::format("Ratios between any two cells, against {}: median error {}, 90th percentile {}\n", reference,
                     percent(quantile(pairs, 0.5)), percent(quantile(pairs, 0.9)));
}

SweepScore score_sweep(const Host& host, const ExaminedJob& job, const Result& result, Holding holding) {
  const auto held = held_rates(host, job, result, holding);
  Table table{{{"cores", true},
               {"load", true},
               {"wait"},
               {"link"},
               {"trials", true},
               {"try: steps/s", true},
               {"GB/s", true},
               {"same windows", true},
               {"held", true},
               {"holds", true},
               {"their mean", true}}};
  std::vector<double> over_same;
  std::vector<double> over_held;
  std::vector<double> noise;
  for (std::size_t index = 0; index < held.size(); ++index) {
    const CellResult& cell = result.cells[index];
    const Config& config = cell.config;
    const double rate = cell[Metric::steps_per_s].value / holding.steps_in_one;
    over_same.push_back(rate / rate_in_windows(job, cell));
    if (!held[index].empty()) over_held.push_back(rate / estimate_mean(held[index]).value);
    if (held[index].size() > 1) noise.push_back(relative_error(held[index]));
    table.rows.push_back(
        {std::to_string(config.cores), std::to_string(config.load), name_of(config.wait),
         config.link ? to_text(*config.link) : "", std::to_string(cell.trials.size()), rounded(rate),
         cell.has(Metric::copied_gbps) ? rounded(cell[Metric::copied_gbps].value) : "",
         signed_percent(over_same.back() - 1), held[index].empty() ? "" : signed_percent(over_held.back() - 1),
         std::to_string(held[index].size()), held[index].empty() ? "" : rounded(estimate_mean(held[index]).value)});
  }
  SweepScore score{terminal_table(table), errors_of_pairs(over_held)};
  score.report += ratio_errors("the same windows", errors_of_pairs(over_same));
  score.report += ratio_errors("held cells", score.errors);
  if (!noise.empty())
    score.report +=
        fmt::format("A held cell's own standard error is {} on average\n", percent(estimate_mean(noise).value));
  return score;
}

}  // namespace hostpace::bench
