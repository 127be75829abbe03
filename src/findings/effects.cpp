#include <fmt/ranges.h>

#include <map>

#include "findings/findings.hpp"
#include "findings/fixes.hpp"

namespace hostpace {
namespace {

constexpr std::array condition_axes{"gpus",        "cores",     "driver",        "pin",    "quota",
                                    "load",        "load-kind", "load-priority", "graphs", "lockstep",
                                    "host-memory", "link",      "loaders",       "overlap"};

Estimate steps_per_gpu(const CellResult& cell) {
  const Estimate& all = cell[Metric::steps_per_s];
  return {all.value / cell.config.gpus, all.low / cell.config.gpus, all.high / cell.config.gpus};
}

struct Effect {
  const CellResult* from = nullptr;
  const CellResult* to = nullptr;
  double ratio = 1;
};

/// The other side's gain or loss, where the load is the same in both cells.
std::string load_remark(const CellResult& from, const CellResult& to) {
  const Metric metric = load_metric(from);
  const bool same_load = from.config.has_load() && from.config.load == to.config.load &&
                         from.config.load_kind == to.config.load_kind && to.has(metric) && from[metric].value > 0;
  if (!same_load || !(clearly_above(from[metric], to[metric], least_load_difference) ||
                      clearly_above(to[metric], from[metric], least_load_difference)))
    return "";
  return " and the load " + as_change(to[metric].value / from[metric].value);
}

std::optional<Finding> effect_of(const Comparable& sweep, const Axis& axis) {
  std::map<WaitMode, Effect> largest;
  for (const CellGroup& cells : sweep.groups({&axis})) {
    const Estimate first = steps_per_gpu(*cells.front());
    for (const CellResult* cell : std::span{cells}.subspan(1)) {
      const Estimate other = steps_per_gpu(*cell);
      if (!first.has_interval() || !other.has_interval()) continue;
      Effect& effect = largest[cell->config.wait];
      const bool is_predicted = cell->source == Source::predicted;
      const bool clear = counts_as_faster(first, other, is_predicted) || counts_as_faster(other, first, is_predicted);
      const double change = other.value / first.value;
      if (clear && std::abs(std::log(change)) > std::abs(std::log(effect.ratio)))
        effect = {cells.front(), cell, change};
    }
  }
  if (largest.empty()) return std::nullopt;

  std::vector<std::string> unmoved;
  for (const auto& [wait, effect] : largest) {
    if (effect.to == nullptr) unmoved.push_back(name_of(wait));
  }
  const auto& [wait, effect] =
      *std::ranges::max_element(largest, {}, [](const auto& entry) { return std::abs(std::log(entry.second.ratio)); });
  if (effect.to == nullptr) {
    return Comparable::finding("effect", sweep.cells, "",
                               fmt::format("Changing {} makes no clear difference to a GPU's throughput.", axis.name));
  }
  const std::string where = sweep.situation(*effect.to, {&axis, &axis_named("wait")});
  const bool nice_helps = effect.ratio > 1 && effect.to->config.load_priority > effect.from->config.load_priority;
  return with_fix(
      Comparable::finding("effect", sweep.cells, "",
                          fmt::format("Changing {} from {} to {} gives each GPU {}{}, with wait {}{}.{}", axis.name,
                                      axis.text(effect.from->config), axis.text(effect.to->config),
                                      change_in(effect.ratio, "throughput"), load_remark(*effect.from, *effect.to),
                                      name_of(wait), where.empty() ? "" : " and " + where,
                                      unmoved.empty() ? ""
                                                      : fmt::format(" That change makes no clear difference with: {}.",
                                                                    fmt::join(unmoved, ", ")))),
      nice_helps ? nice_fix() : Fix{});
}

}  // namespace

std::vector<Finding> effect_findings(const Comparable& sweep) {
  std::vector<Finding> findings;
  for (const char* name : condition_axes) {
    const Axis& axis = axis_named(name);
    if (auto finding = sweep.varies(axis) ? effect_of(sweep, axis) : std::nullopt)
      findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace hostpace
