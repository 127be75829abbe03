#include "model/calibration.hpp"

#include <algorithm>
#include <array>
#include <boost/math/tools/minima.hpp>
#include <cmath>

namespace hostpace {
namespace {

// A turn lasts to the first tick after a slice of 0.7 to 3 ms, at the rates that Linux is built with.
constexpr std::array<Micros, 6> possible_ticks{1000, 2000, 3000, 10'000.0 / 3, 4000, 10'000};

// Errors much beyond this are a disturbed trial or a gap in the model, and pull less and less.
constexpr double typical_error = 0.02;
// CPU time is modelled more roughly than throughput, and only settles what that leaves open.
constexpr double cpu_error_weight = 0.15;
// Moving a constant by a factor of e must gain about as much as mending one cell's typical error.
constexpr double pull_to_start = 0.5;

// What is left of the doubt about a host once it has been fitted: it changes this much from run to run.
constexpr double doubt_when_fitted = 1.35;
// The fit is good if its errors are within these, at the median and at the 90th percentile.
constexpr double good_median_error = 0.04;
constexpr double good_high_error = 0.15;
// A few cells cannot settle every constant.
constexpr std::size_t cells_to_trust = 20;

// The first rounds take larger errors as typical, so that a host far from the start is not mistaken for outliers.
constexpr std::array<double, 12> leniency_by_round{8, 8, 4, 4, 2, 2, 1, 1, 1, 1, 1, 1};
constexpr double leniency_between_hosts = 3;
constexpr double widest_step = 1.5;  // As a logarithm.
constexpr int step_bits = 10;
// More cells add time and no precision.
constexpr std::size_t most_cells_fitted = 1000;

double softened(double ratio, double weight) {
  return std::log1p(std::pow(weight * std::log(ratio) / typical_error, 2));
}

double misfit(std::span<const CellResult* const> cells, const Box& box, const HostCosts& costs, double leniency) {
  const std::size_t count = std::min(cells.size(), most_cells_fitted);
  double sum = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const CellResult& cell = *cells[index * cells.size() / count];
    const Prediction prediction = predict(cell.config, box, costs);
    sum += softened(prediction.steps_per_s / cell[Metric::steps_per_s].value, 1 / leniency);
    if (const double cpu = cell[Metric::cpu_cores].value; cpu > 0)
      sum += softened(prediction.cpu_cores / cpu, cpu_error_weight / leniency);
  }
  return sum;
}

}  // namespace

std::vector<const CellResult*> comparable_cells(std::span<const CellResult> cells, const Box& box) {
  std::vector<const CellResult*> found;
  for (const CellResult& cell : cells) {
    if (cell.source == Source::predicted || !cell.has_figures() || refusal(cell.config, box)) continue;
    const bool links_known = cell.source == Source::emulated ||
                             (cell.source == Source::measured && (cell.config.link || !box.routes.slots.empty()));
    if (cell.source == Source::shared_card && cell.config.work != Work::timed) continue;
    if (cell[Metric::steps_per_s].value > 0 && (links_known || !cell.config.uses_links())) found.push_back(&cell);
  }
  return found;
}

bool can_be_fitted(const CellResult& cell, const Box& box) { return !predict(cell.config, box).was_simulated; }

HostCosts calibrate(std::span<const CellResult* const> cells, const Box& box, const HostCosts& start, Hosts hosts) {
  const auto fitted = filtered(cells, [&](const CellResult* cell) { return can_be_fitted(*cell, box); });
  HostCosts costs = start;
  // One constant at a time: each belongs to few causes, so they hardly pull against each other.
  for (const double of_round : leniency_by_round) {
    const double leniency = std::max(of_round, hosts == Hosts::several ? leniency_between_hosts : 1);
    const auto misfit_with = [&](double HostCosts::* member, double value) {
      HostCosts tried = costs;
      tried.*member = value;
      return misfit(fitted, box, tried, leniency) + pull_to_start * std::pow(std::log(value / start.*member), 2);
    };
    costs.tick = std::ranges::min(possible_ticks, {}, [&](Micros tick) { return misfit_with(&HostCosts::tick, tick); });
    for (const HostConstant& constant : host_constants().subspan(1)) {
      const double now = costs.*constant.member;
      const auto at_step = [&](double step) { return misfit_with(constant.member, now * std::exp(step)); };
      const auto [step, least] = boost::math::tools::brent_find_minima(at_step, -widest_step, widest_step, step_bits);
      if (least < at_step(0)) costs.*constant.member = now * std::exp(step);
    }
  }
  if (hosts == Hosts::several || cells.empty()) return costs;
  costs.cpu_speed = 0;
  const auto errors = error_sizes(cells, box, costs);
  if (quantile(errors, 0.5) > good_median_error || quantile(errors, 0.9) > good_high_error) {
    costs.least_error = quantile(errors, 0.9);
  } else if (fitted.size() >= cells_to_trust) {
    costs.doubt = doubt_when_fitted;
  }
  return costs;
}

double error_of(const CellResult& cell, const Box& box, const HostCosts& costs) {
  return predict(cell.config, box, costs).steps_per_s / cell[Metric::steps_per_s].value - 1;
}

std::vector<double> error_sizes(std::span<const CellResult* const> cells, const Box& box, const HostCosts& costs) {
  return mapped(cells, [&](const CellResult* cell) { return std::abs(error_of(*cell, box, costs)); });
}

}  // namespace hostpace
