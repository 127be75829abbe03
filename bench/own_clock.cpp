#include "bench/own_clock.hpp"

#include <fmt/format.h>

#include <numeric>
#include <random>
#include <thread>

#include "job/job_run.hpp"
#include "job/sampler.hpp"
#include "output/text.hpp"
#include "results/estimate.hpp"
#include "runner/load_threads.hpp"

namespace hostpace::bench {
namespace {

constexpr Duration cost_warm_up = 500ms;
// A host's own speed changes by tens of percent within a tenth of a second.
constexpr Duration cost_turn = 4ms;
// A job reads its clock up to this late, and the next turn must not show in the reading.
constexpr Duration reading_lag = 1ms;
// As often as the observer reads it.
constexpr int turns_per_tree_reading = 100;

constexpr Seconds held_freedom = 20ms;
constexpr Seconds held_settling = 250ms;
constexpr Seconds held_learning = 1s;
constexpr Seconds held_window = 700ms;
// Loaders' queues take seconds to empty, and batches come in bursts.
constexpr Seconds held_loader_settling = 1500ms;
constexpr Seconds held_loader_window = 1500ms;

double rate_in_windows(const ExaminedJob& job, const CellResult& cell) {
  std::vector<double> rates;
  for (const std::string& window : cell.read_back.at("windows_s")) {
    const auto ends = words_of(window);
    rates.push_back(job.own_rate(Seconds{std::stod(ends.at(0))}, Seconds{std::stod(ends.at(1))}));
  }
  return estimate_mean(rates).value;
}

double rate_when_held(const Host& host, const ExaminedJob& job, const CellResult& cell, int loaders) {
  const Config& config = cell.config;
  const CpuSet cpus = parse_cpu_list(cell.read_back.at("cell_cpus").at(0));
  // Threads stay where they are put, so the last cell must not decide that for this one.
  job.keep_on(host.allowed());
  std::this_thread::sleep_for(held_freedom);
  const LoadThreads load{
      host, mapped(value_in(cell.read_back, "load_cpus"), [](const auto& list) { return parse_cpu_list(list); }),
      LoadKind::cpu, LoadPriority::normal, 1};
  job.keep_on(cpus);
  job.tally().switch_to(mode_for(config.wait));
  const bool learns = config.wait == WaitMode::adaptive && config.load > 0;
  const auto first = job.await_progress({.time = monotonic_now() + (loaders > 0 ? held_loader_settling
                                                                    : learns    ? held_learning
                                                                                : held_settling)});
  auto last = job.await_progress({first.steps + 1, first.time + (loaders > 0 ? held_loader_window : held_window)});
  // Loaders hand their batches over in turn, so only whole rounds of them give the rate.
  if (loaders > 0) last = job.await_progress({first.steps + std::ceil((last.steps - first.steps) / loaders) * loaders});
  return (last.steps - first.steps) / (last.time - first.time).count();
}

/// For each cell, a rate from each pass.
std::vector<std::vector<double>> held_rates(const Host& host, const ExaminedJob& job, const Result& result,
                                            Holding holding) {
  std::vector<std::vector<double>> rates(result.cells.size());
  std::vector<std::size_t> order(rates.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{result.settings.seed};
  for (int pass = 0; pass < holding.passes; ++pass) {
    std::ranges::shuffle(order, random);
    for (const std::size_t index : order) {
      // A cell without load varies far less.
      if (pass % 2 == 0 || result.cells[index].config.load > 0)
        rates[index].push_back(rate_when_held(host, job, result.cells[index], holding.loaders));
    }
  }
  return rates;
}

/// `errors` has each cell's rate over its reference.
std::string ratio_errors(const std::string& reference, const std::vector<double>& errors) {
  std::vector<double> pairs;
  for (std::size_t one = 0; one < errors.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) pairs.push_back(std::abs(errors[one] / errors[other] - 1));
  }
  if (pairs.empty()) return "";
  return fmt::format("Ratios between any two cells, against {}: median error {}, 90th percentile {}\n", reference,
                     percent(quantile(pairs, 0.5)), percent(quantile(pairs, 0.9)));
}

}  // namespace

std::string signed_percent(double share) { return fmt::format("{:+.1f}%", share * 100); }

std::string cost_of_observing(const ExaminedJob& job, SharedRecord& record, Seconds length) {
  TreeSampler sampler{{}, job.pid()};
  std::this_thread::sleep_for(cost_warm_up);
  std::vector<Seconds> times{monotonic_now()};
  for (int turn = 0; times.back() - times.front() < length; ++turn) {
    record.read();
    if (turn % turns_per_tree_reading == 0) sampler.sample(monotonic_now());
    std::this_thread::sleep_for(cost_turn);
    record.stop();
    times.emplace_back(monotonic_now());
    record.forget(Duration::max());
    std::this_thread::sleep_for(cost_turn);
    times.emplace_back(monotonic_now());
  }
  std::vector<double> logarithms;
  const auto rate_in = [&](std::size_t turn) { return job.own_rate(times[turn], times[turn + 1] - reading_lag); };
  for (std::size_t turn = 0; turn + 2 < times.size(); turn += 2)
    logarithms.push_back(std::log(rate_in(turn) / rate_in(turn + 1)));
  const Estimate change = estimate_difference(logarithms);
  return fmt::format("speed while observed ÷ speed while not, {:.3f} ±{:.3f}, from {} turns", std::exp(change.value),
                     change.half_width(), logarithms.size());
}

std::string sweep_report(const Host& host, const ExaminedJob& job, const Result& result, Holding holding) {
  if (result.cells.back().config.link) holding.passes = 0;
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
               {"each pass"}}};
  std::vector<double> over_same;
  std::vector<double> over_held;
  for (std::size_t index = 0; index < held.size(); ++index) {
    const CellResult& cell = result.cells[index];
    const Config& config = cell.config;
    const double rate = cell[Metric::steps_per_s].value;
    over_same.push_back(rate / rate_in_windows(job, cell));
    if (holding.passes > 0) over_held.push_back(rate / estimate_mean(held[index]).value);
    std::string passes;
    for (const double pass : held[index]) passes += rounded(pass) + " ";
    table.rows.push_back({std::to_string(config.cores), std::to_string(config.load), name_of(config.wait),
                          config.link ? to_text(*config.link) : "", std::to_string(cell.trials.size()), rounded(rate),
                          cell.has(Metric::copied_gbps) ? rounded(cell[Metric::copied_gbps].value) : "",
                          signed_percent(over_same.back() - 1),
                          holding.passes > 0 ? signed_percent(over_held.back() - 1) : "", passes});
  }
  return terminal_table(table) + ratio_errors("the same windows", over_same) + ratio_errors("held cells", over_held);
}

}  // namespace hostpace::bench
