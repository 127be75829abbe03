// How far to trust a prediction. docs/plan.md gives the validation behind each figure.
#include <algorithm>
#include <cmath>

#include "model/planner.hpp"

namespace hostpace {
namespace {

// The error that is left when the host's constants are right, with a core for each thread and without.
constexpr double error_alone = 0.01;
constexpr double error_sharing = 0.045;
// The balancer leaves loaders' cores idle now and then. A thread with much work may or may not get its core as it
// wakes.
constexpr double error_of_chance = 0.15;
constexpr Duration much_work = 200us;
// For causes that were checked on a real card in a few cells only, or not at all.
constexpr double rough_error = 0.35;
// Where the balancer, or the last bits of the scheduler's arithmetic, decide the outcome.
constexpr double unsteady_error = 1.7;
// Copies get 75 to 90% of a line rate, and SMT gains 10 to 40%.
constexpr double link_doubt = 1.1;
constexpr double smt_doubt = 1.15;
constexpr double cpu_error = 0.4;
constexpr double cpu_error_when_polling = 0.05;

Estimate within(double value, double error) { return {value, value / (1 + error), value * (1 + error)}; }

Estimate at_most(Estimate estimate, double most) {
  estimate.high = std::max(estimate.value, std::min(estimate.high, most));
  return estimate;
}

bool meets_load(const Config& config) {
  return config.load > 0 && (config.pin == Pin::stacked || config.own_threads() + config.load > config.cores);
}

/// The balancer may leave workers beside the load, or gather them on cores of their own. While the machine has idle
/// CPUs outside the cell, it leaves them so for seconds at a time, even where they could be spread evenly.
bool left_to_balancer(const Config& config) {
  return meets_load(config) && !config.deals_load() && config.cores > 1 && config.loaders == 0 &&
         (config.wait != WaitMode::adaptive || config.launch_work > Duration{});
}

double error_of_form(const Config& config) {
  const bool loaded = meets_load(config);
  const bool shares_cores =
      loaded || config.own_threads() > config.cores || config.threads > 1 || config.driver == DriverKind::single;
  const bool home_made = traits_of(config.wait).rival;
  const bool yields_to_weak_load =
      loaded && config.wait == WaitMode::yield && config.load_priority != LoadPriority::normal;
  if (left_to_balancer(config) || yields_to_weak_load || (home_made && shares_cores)) return unsteady_error;
  const bool rough = home_made || (config.threads > 1 && (loaded || config.own_threads() > config.cores)) ||
                     (config.driver == DriverKind::single && !traits_of(config.wait).polls) ||
                     (loaded && ((!config.deals_load() && config.cores > 1) || config.loaders > 0 ||
                                 config.in_lockstep() || config.load_kind == LoadKind::bursty));
  const bool sleeps_beside_load = loaded && !traits_of(config.wait).polls && config.thread_work() > much_work;
  if (!rough && shares_cores && (config.loaders > 0 || sleeps_beside_load)) return error_of_chance;
  return rough ? rough_error : shares_cores || config.quota > 0 ? error_sharing : error_alone;
}

/// How far the prediction moves if the host is as much slower, and its links as much narrower, as they may be.
double error_of_constants(const Config& config, const Box& box, HostCosts costs, const Prediction& prediction) {
  // The simulation's own error is by far the greater there, and it is slow.
  if (config.threads > 1 && error_of_form(config) >= rough_error) return 0;
  for (const HostConstant& constant : host_constants().subspan(1)) {
    if (constant.is_time) costs.*constant.member *= costs.doubt;
  }
  Config heavier = config;
  for (Bytes* bytes : {&heavier.upload, &heavier.download})
    bytes->count = static_cast<std::uint64_t>(static_cast<double>(bytes->count) * link_doubt);
  if (box.whole_cores && config.cores > *box.whole_cores && config.own_threads() + config.load > *box.whole_cores) {
    for (Duration* work : {&heavier.host_work, &heavier.launch_work, &heavier.hidden_work, &heavier.loader_work})
      *work = std::chrono::round<Duration>(*work * smt_doubt);
  }
  return std::abs(prediction.steps_per_s / predict(heavier, box, costs).steps_per_s - 1);
}

void add_copy_rate(CellResult& cell) {
  if (!cell.config.has_copies()) return;
  const double gigabytes = static_cast<double>(cell.config.upload.count + cell.config.download.count) / 1e9;
  const Estimate steps = cell[Metric::steps_per_s];
  cell.estimates[Metric::copied_gbps] = {steps.value * gigabytes, steps.low * gigabytes, steps.high * gigabytes};
}

}  // namespace

CellResult predicted_cell(const Config& config, const Box& box, const HostCosts& costs) {
  CellResult cell{.source = Source::predicted, .config = config};
  if (auto reason = refusal(config, box)) {
    cell.error = std::move(*reason);
    cell.refused = true;
    return cell;
  }
  const Prediction prediction = predict(config, box, costs);
  const double error = std::max(std::hypot(error_of_form(config), error_of_constants(config, box, costs, prediction)),
                                costs.least_error);
  const double of_cpu = std::max(error_of_form(config),
                                 traits_of(config.wait).polls && (config.load == 0 || config.wait != WaitMode::yield)
                                     ? cpu_error_when_polling
                                     : cpu_error);
  // What the workers take, the load loses.
  const double of_load = std::min(of_cpu * prediction.cpu_cores, prediction.load_cores);
  cell.estimates = {{Metric::gpu_busy, at_most(within(prediction.gpu_busy, error), 1)},
                    {Metric::steps_per_s, within(prediction.steps_per_s, error)},
                    {Metric::cpu_cores, at_most(within(prediction.cpu_cores, of_cpu), config.cores)},
                    {Metric::load_cores,
                     at_most({prediction.load_cores, prediction.load_cores - of_load, prediction.load_cores + of_load},
                             config.cores)},
                    {Metric::slowest_steps_per_s, within(prediction.slowest_steps_per_s, error)}};
  if (left_to_balancer(config)) {
    Config unloaded = config;
    unloaded.load = 0;
    const double gain = predict(unloaded, box, costs).steps_per_s / prediction.steps_per_s;
    for (const Metric metric : {Metric::gpu_busy, Metric::steps_per_s, Metric::slowest_steps_per_s})
      cell.estimates[metric].high = cell[metric].value * std::max(gain, 1 + error_sharing);
    cell.estimates[Metric::gpu_busy] = at_most(cell[Metric::gpu_busy], 1);
  }
  add_copy_rate(cell);
  return cell;
}

void widen_for_parts(CellResult& cell, const Box& planned, const HostCosts& costs) {
  const bool other_parts = planned.kernel_stretch.half_width() + planned.host_stretch.half_width() > 0;
  if (!cell.has_figures() || !(other_parts || cell.config.has_exchanges())) return;
  Box box = planned;
  box.end = &Estimate::high;
  const Prediction slow = predict(cell.config, box, costs);
  box.end = &Estimate::low;
  const Prediction fast = predict(cell.config, box, costs);
  for (const auto& [metric, figure] : {std::pair{Metric::gpu_busy, &Prediction::gpu_busy},
                                       {Metric::steps_per_s, &Prediction::steps_per_s},
                                       {Metric::slowest_steps_per_s, &Prediction::slowest_steps_per_s}}) {
    auto& [value, low, high] = cell.estimates[metric];
    const auto [least, most] = std::minmax({value, slow.*figure, fast.*figure});
    low = value / std::exp(std::hypot(std::log(value / low), std::log(value / least)));
    high = value * std::exp(std::hypot(std::log(high / value), std::log(most / value)));
  }
  cell.estimates[Metric::gpu_busy] = at_most(cell[Metric::gpu_busy], 1);
  add_copy_rate(cell);
}

}  // namespace hostpace
