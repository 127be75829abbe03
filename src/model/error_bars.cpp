// How far to trust a prediction. docs/plan.md gives the validation behind each figure.
#include <algorithm>

#include "model/planner.hpp"

namespace hostpace {
namespace {

constexpr double polling_error = 0.03;
constexpr double adaptive_error = 0.04;
constexpr double sleeping_error = 0.12;
// For what was not validated on a real card, or varies too much between runs to be.
constexpr double unvalidated_error = 0.25;
constexpr double cpu_error = 0.25;

Estimate within(double value, double error) { return {value, value * (1 - error), value * (1 + error)}; }

Estimate at_most(Estimate estimate, double most) {
  estimate.high = std::max(estimate.value, std::min(estimate.high, most));
  return estimate;
}

}  // namespace

double stated_error(const Config& config, const Box& /*box*/) {
  if (config.wait > WaitMode::adaptive || config.lockstep) return unvalidated_error;
  if (config.wait == WaitMode::blocking || config.wait == WaitMode::blocking_event) return sleeping_error;
  if (config.wait == WaitMode::adaptive) return config.has_load() ? sleeping_error : adaptive_error;
  return polling_error;
}

CellResult predicted_cell(const Config& config, const Box& box, const HostCosts& costs) {
  CellResult cell{.source = Source::predicted, .config = config};
  if (auto reason = refusal(config, box)) {
    cell.error = std::move(*reason);
    cell.refused = true;
    return cell;
  }
  const Prediction prediction = predict(config, box, costs);
  const double error = stated_error(config, box);
  cell.estimates = {{Metric::gpu_busy, at_most(within(prediction.gpu_busy, error), 1)},
                    {Metric::steps_per_s, within(prediction.steps_per_s, error)},
                    {Metric::cpu_cores, at_most(within(prediction.cpu_cores, cpu_error), config.cores)},
                    {Metric::load_cores, at_most(within(prediction.load_cores, cpu_error), config.cores)},
                    {Metric::slowest_steps_per_s, within(prediction.slowest_steps_per_s, error)}};
  if (config.has_copies()) {
    const auto bytes = static_cast<double>(config.upload.count + config.download.count);
    cell.estimates[Metric::copied_gbps] = within(prediction.steps_per_s * bytes / 1e9, error);
  }
  return cell;
}

}  // namespace hostpace
