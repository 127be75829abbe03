#include "job/few_trials.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hostpace {
namespace {

constexpr const char* evening_key = "evened_by";

/// Unset unless the job waits for loaders that never rest.
std::optional<double> cpu_time_of_batch(const JobWindow& window) {
  if (window.seen.processes.empty()) return std::nullopt;
  const JobTime time = job_time(window);
  const auto is_held_back = [](const RankTime& rank) {
    return rank.loaders.saturated && rank.loaders.are_processes && rank.asleep >= RankTime::telling_share;
  };
  if (!std::ranges::all_of(time.ranks, is_held_back)) return std::nullopt;
  return sum_of(time.ranks, [](const RankTime& rank) { return rank.loaders.own_cores; }) / window.rate();
}

/// These are there to show what makes the CPU's work itself slower.
bool slows_work(const Config& config) {
  return !config.load_command.empty() || (config.load > 0 && config.load_kind != LoadKind::cpu) ||
         config.pin == Pin::far;
}

void scale_rates(CellResult& cell, double factor) {
  const double idle = 1 - cell[Metric::gpu_busy].value;
  for (Sample trial : std::exchange(cell.trials, {})) {
    for (const Metric rate :
         {Metric::steps_per_s, Metric::slowest_steps_per_s, Metric::copied_gbps, Metric::gpu_busy}) {
      if (trial.contains(rate)) trial[rate] *= factor;
    }
    cell.add(std::move(trial));
  }
  for (auto& [cause, share] : cell.losses) share *= idle > 0 ? (1 - cell[Metric::gpu_busy].value) / idle : 1;
  cell.read_back[evening_key] = {fmt::format("{:.4f}", factor)};
}

}  // namespace

void even_out_batches(std::span<CellResult> cells, std::span<const std::vector<JobTrial>> trials) {
  std::vector<CellResult*> alike;
  std::vector<std::vector<double>> logarithms;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (!cells[index].has_figures() || slows_work(cells[index].config)) continue;
    std::vector<double> own;
    for (const JobTrial& trial : trials[index]) {
      if (const auto time = cpu_time_of_batch(trial.window)) own.push_back(std::log(*time));
    }
    if (own.size() != trials[index].size()) continue;
    alike.push_back(&cells[index]);
    logarithms.push_back(std::move(own));
  }
  const std::vector<double> shifts = shrinkage_of_means(logarithms);
  for (std::size_t index = 0; index < alike.size(); ++index) {
    if (shifts[index] != 0) scale_rates(*alike[index], std::exp(-shifts[index]));
  }
}

double evening_factor(const CellResult& cell) {
  return std::stod(value_in(cell.read_back, evening_key, {"1"}).front());
}

void pool_spread(std::span<CellResult> cells) {
  std::vector<CellResult*> paired;
  std::vector<std::pair<double, double>> rates;
  for (CellResult& cell : cells) {
    if (!cell.has_figures() || cell.trials.size() != 2) continue;
    paired.push_back(&cell);
    rates.emplace_back(cell.trials[0].at(Metric::steps_per_s), cell.trials[1].at(Metric::steps_per_s));
  }
  const auto pooled = estimate_pairs(rates);
  for (std::size_t index = 0; index < paired.size(); ++index) {
    const Estimate& rate = paired[index]->estimates[Metric::steps_per_s] = pooled[index];
    if (!paired[index]->has(Metric::gpu_busy)) continue;
    Estimate& busy = paired[index]->estimates[Metric::gpu_busy];
    busy = {busy.value, busy.value * (rate.low / rate.value), std::min(busy.value * (rate.high / rate.value), 1.0)};
  }
}

}  // namespace hostpace
