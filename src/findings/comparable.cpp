#include "findings/comparable.hpp"

#include <algorithm>
#include <map>

namespace hostpace {
namespace {

constexpr double least_predicted_gain = 1.1;

bool is_comparable(const CellResult* cell) {
  return cell->has_figures() && (*cell)[Metric::steps_per_s].value > 0 && !competes_for_card(*cell);
}

std::vector<const Axis*> except(std::vector<const Axis*> all, std::initializer_list<const Axis*> free) {
  for (const Axis* axis : free) std::erase(all, axis);
  return all;
}

}  // namespace

bool counts_as_faster(const Estimate& a, const Estimate& b, bool is_predicted) {
  return clearly_above(a, b, least_difference) || (is_predicted && a.value > b.value * least_predicted_gain);
}

Source source_of(const CellGroup& cells) { return std::ranges::max(cells, {}, &CellResult::source)->source; }

Metric load_metric(const CellResult& cell) {
  return cell.has(Metric::load_work_per_s) ? Metric::load_work_per_s : Metric::load_cores;
}

bool competes_for_card(const CellResult& cell) {
  return cell.source == Source::shared_card && (cell.config.uses_links() || cell.config.work != Work::timed);
}

Comparable::Comparable(const CellGroup& sweep) : cells(filtered(sweep, is_comparable)), varying(varying_axes(sweep)) {}

bool Comparable::varies(const Axis& axis) const { return std::ranges::count(varying, &axis) > 0; }

std::vector<CellGroup> Comparable::groups(std::initializer_list<const Axis*> free) const {
  const auto fixed = except(varying, free);
  std::vector<CellGroup> all;
  std::map<std::vector<Field>, std::size_t> places;
  for (const CellResult* cell : cells) {
    auto key = mapped(fixed, [&](const Axis* axis) { return axis->field(cell->config); });
    const auto [place, is_new] = places.emplace(std::move(key), all.size());
    if (is_new) all.emplace_back();
    all[place->second].push_back(cell);
  }
  return all;
}

std::string Comparable::situation(const CellResult& cell, std::initializer_list<const Axis*> free) const {
  return describe(cell.config, except(varying, free));
}

Finding Comparable::finding(std::string kind, const CellGroup& about, const std::string& situation,
                            const std::string& text, std::string fix) {
  const std::string& sweep = about.front()->sweep;
  return {
      std::move(kind),
      fmt::format("{}{}{}", sweep.empty() ? "" : "[" + sweep + "] ", situation.empty() ? "" : situation + ": ", text),
      std::move(fix), source_of(about)};
}

std::string as_change(double ratio) {
  if (ratio >= 1.5) return fmt::format("{:.{}f}×", ratio, ratio < 9.95 ? 1 : 0);
  if (ratio < 0.01) return "over 99% less";
  return percent(std::abs(ratio - 1)) + (ratio > 1 ? " more" : " less");
}

std::string change_in(double ratio, const std::string& what) {
  const std::string change = as_change(ratio);
  return change + (change.ends_with("×") ? " the " : " ") + what;
}

}  // namespace hostpace
