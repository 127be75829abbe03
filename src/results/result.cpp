#include "results/result.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "input/secrets.hpp"

namespace hostpace {

void CellResult::add(Sample trial) {
  // JSON has no infinity, so such a figure would leave a file that does not open.
  std::erase_if(trial, [](const auto& figure) { return !std::isfinite(figure.second); });
  trials.push_back(std::move(trial));
  std::map<Metric, std::vector<double>> samples;
  for (const Sample& each : trials) {
    for (const auto& [metric, value] : each) samples[metric].push_back(value);
  }
  for (const auto& [metric, values] : samples) estimates[metric] = estimate_mean(values);
  for (const Metric share : {Metric::gpu_busy, Metric::throttled_share}) {
    if (!has(share)) continue;
    Estimate& estimate = estimates[share];
    estimate.value = std::min(estimate.value, 1.0);
    if (estimate.has_interval()) estimate = {estimate.value, std::min(estimate.low, 1.0), std::min(estimate.high, 1.0)};
  }
}

void CellResult::fail(std::string reason) {
  error = std::move(reason);
  estimates.clear();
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
    paired[index]->is_pooled = true;
    if (!paired[index]->has(Metric::gpu_busy)) continue;
    Estimate& busy = paired[index]->estimates[Metric::gpu_busy];
    busy = {busy.value, busy.value * (rate.low / rate.value), std::min(busy.value * (rate.high / rate.value), 1.0)};
  }
}

bool Result::went_well() const {
  return complete &&
         std::ranges::none_of(cells, [](const CellResult& cell) { return !cell.error.empty() && !cell.refused; });
}

void guard_secrets(Result& result) {
  std::map<std::string, std::vector<std::string>> alike;
  for (CellResult& cell : result.cells) {
    const std::string whole = cell.config.load_command;
    if (whole.empty()) continue;
    auto& seen = alike[without_secrets(whole)];
    const auto place = std::ranges::find(seen, whole) - seen.begin();
    if (place > 0) cell.config.load_command += fmt::format(" #{}", place + 1);
    const std::string shown = in_quotes(without_secrets(cell.config.load_command));
    boost::replace_all(cell.error, in_quotes(whole), shown);
    if (place < std::ssize(seen)) continue;
    seen.push_back(whole);
    for (Finding& finding : result.findings) boost::replace_all(finding.text, in_quotes(whole), shown);
  }
}

CellGroup group_of(std::span<const CellResult> cells) {
  return mapped(cells, [](const CellResult& cell) { return &cell; });
}

std::vector<CellGroup> by_sweep(const std::vector<CellResult>& cells) {
  std::vector<CellGroup> sweeps;
  std::map<std::string_view, std::size_t> places;
  for (const CellResult& cell : cells) {
    const auto [place, is_new] = places.emplace(cell.sweep, sweeps.size());
    if (is_new) sweeps.emplace_back();
    sweeps[place->second].push_back(&cell);
  }
  return sweeps;
}

}  // namespace hostpace
