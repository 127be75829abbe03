#include "commands/plan/check.hpp"

#include <fmt/ranges.h>

#include <set>

#include "findings/findings.hpp"
#include "input/error.hpp"
#include "output/result_views.hpp"

namespace hostpace {
namespace {

constexpr double least_change_named = 0.1;

std::string spread_of_errors(std::span<const CellResult* const> cells, const Box& box, const HostCosts& costs) {
  const auto sizes = error_sizes(cells, box, costs);
  return fmt::format("{} at the median and {} at the 90th percentile", percent(quantile(sizes, 0.5)),
                     percent(quantile(sizes, 0.9)));
}

/// Its figures show more than the host's own costs.
bool spoilt(const CellResult* cell) { return disturbed(*cell) || (cell->config.quota == 0 && was_throttled(*cell)); }

std::string left_out(std::size_t unusable, std::size_t spoilt_cells) {
  std::vector<std::string> parts;
  if (spoilt_cells > 0) parts.push_back(fmt::format("{} that were throttled or disturbed", spoilt_cells));
  if (unusable > 0)
    parts.push_back(fmt::format("{} with no figures, or that the model cannot be set against", unusable));
  return parts.empty() ? "" : fmt::format(", leaving out {}", fmt::join(parts, " and "));
}

Finding summary_of(std::span<const CellResult* const> cells, const std::string& omitted, const Box& box,
                   const HostCosts& fitted) {
  const auto sources = mapped<std::set>(cells, [](const CellResult* cell) { return name_of(cell->source); });
  std::vector<std::string> changes;
  for (const HostConstant& constant : host_constants()) {
    if (std::abs(fitted.*constant.member / HostCosts{}.*constant.member - 1) < least_change_named) continue;
    changes.push_back(
        fmt::format("{} {} → {}", constant.name, constant_text(constant, {}), constant_text(constant, fitted)));
  }
  if (changes.empty()) changes.push_back("none by " + percent(least_change_named));
  const auto checked = std::ranges::count_if(cells, [&](const CellResult* cell) { return !can_be_fitted(*cell, box); });
  const bool fits = fitted.least_error == 0;
  return {
      .kind = "calibration",
      .text = fmt::format(
          "Calibrated on {} ({}){}. With the shipped constants, the error in throughput is {}; fitted to these "
          "same cells, {}.{}{} Constants changed: {}.",
          counted(std::ssize(cells), "cell"), fmt::join(sources, ", "), omitted, spread_of_errors(cells, box, {}),
          spread_of_errors(cells, box, fitted),
          checked > 0 ? fmt::format(" The model simulates {} of them, which check the fit and do not move it.", checked)
                      : "",
          fits ? "" : " That is a poor fit, so no error bar is narrower than " + percent(fitted.least_error) + ".",
          fmt::join(changes, "; ")),
      .weight = fits ? Weight::usual : Weight::warning};
}

}  // namespace

std::string constant_text(const HostConstant& constant, const HostCosts& costs) {
  return constant.is_time ? rounded(Microseconds{costs.*constant.member}) : rounded(costs.*constant.member);
}

Check check_model(const Result& run, const Box& box) {
  auto cells = comparable_cells(run.cells, box);
  // Copies that were emulated on some machine's links say nothing without that machine.
  if (const auto links = run.machine.details.find(imitated_links);
      links != run.machine.details.end() && links->second != box.name) {
    std::erase_if(cells, [](const CellResult* cell) { return cell->config.uses_links(); });
  }
  const std::size_t unusable = run.cells.size() - cells.size();
  const std::size_t spoilt_cells = std::erase_if(cells, spoilt);
  if (cells.empty() && spoilt_cells > 0) {
    throw InputError(
        "every cell here was throttled by a CPU limit or disturbed by other programs; run it again on quiet cores");
  }
  if (cells.empty()) {
    throw InputError("no cell here was both run and can be predicted; `hostpace run calibrate --json FILE` makes some");
  }
  Check check{.fitted = calibrate(cells, box)};
  check.summary = summary_of(cells, left_out(unusable, spoilt_cells), box, check.fitted);

  check.cells = mapped(cells, [](const CellResult* cell) { return Cell{cell->sweep, cell->config}; });
  const auto varying = varying_axes(cells);
  for (const Axis* axis : varying) check.table.columns.push_back({axis->name});
  check.table.columns.insert(check.table.columns.end(), {{"source"},
                                                         {"GPU busy %", true},
                                                         {"predicted", true},
                                                         {"error", true},
                                                         {"after fitting", true},
                                                         {"error", true}});
  for (const CellResult* cell : cells) {
    auto& row = check.table.rows.emplace_back();
    for (const Axis* axis : varying) row.push_back(axis->text(cell->config));
    row.insert(row.end(), {name_of(cell->source), share_with_interval((*cell)[Metric::gpu_busy])});
    for (const HostCosts& costs : {HostCosts{}, check.fitted}) {
      row.insert(row.end(), {rounded(100 * predict(cell->config, box, costs).gpu_busy),
                             fmt::format("{:+.1f}%", 100 * error_of(*cell, box, costs))});
    }
  }
  return check;
}

}  // namespace hostpace
