#include "advice/thresholds.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace hostpace {
namespace {

constexpr std::size_t least_points = 3;
constexpr std::array losses_of_note{0.01, 0.05};
// Stands in for a loss that is nil or within noise, which has no logarithm.
constexpr double negligible_loss = 0.002;

struct Scale {
  const char* axis;
  bool loss_falls;
  double (*point)(const Config&);
  std::string (*text)(double);
};

std::string megabytes_text(double bytes) {
  return bytes < 1e6 ? rounded(bytes / 1e3) + " kB" : rounded(bytes / 1e6) + " MB";
}

const Scale kernel_scale{"kernel", true, [](const Config& config) { return Seconds{config.kernel}.count(); },
                         [](double point) { return rounded(Seconds{point}); }};
const Scale upload_scale{"upload", false, [](const Config& config) { return static_cast<double>(config.upload.count); },
                         megabytes_text};
const Scale download_scale{
    "download", false, [](const Config& config) { return static_cast<double>(config.download.count); }, megabytes_text};

std::string curve_text(const LossCurve& curve, const Scale& scale) {
  std::vector<std::string> parts;
  for (const double loss : losses_of_note) {
    const auto [kind, point] = crossing_of(curve, loss, scale.loss_falls);
    const std::string range =
        fmt::format("from {} to {}", scale.text(curve.begin()->first), scale.text(curve.rbegin()->first));
    parts.push_back(
        kind == Crossing::Kind::at
            ? fmt::format("over {:.0f}% {} about {}", loss * 100, scale.loss_falls ? "below" : "above",
                          scale.text(point))
            : fmt::format("{} {:.0f}% {}", kind == Crossing::Kind::never ? "under" : "over", loss * 100, range));
  }
  return fmt::format("{}", fmt::join(parts, ", and "));
}

/// Compares each value of `varied` that `is_compared` with the one that `is_base`, along a scale.
template <class IsBase, class IsCompared>
void add_thresholds(std::vector<Finding>& findings, const Comparable& sweep, const Axis& varied, const Scale& scale,
                    IsBase is_base, IsCompared is_compared) {
  const Axis& along = axis_named(scale.axis);
  if (!sweep.varies(varied) || !sweep.varies(along)) return;
  for (const CellGroup& cells : sweep.groups({&varied, &along})) {
    std::map<double, const CellResult*> bases;
    for (const CellResult* cell : cells) {
      if (is_base(*cell, *cells.front()) && scale.point(cell->config) > 0) bases[scale.point(cell->config)] = cell;
    }
    std::map<std::string, LossCurve> curves;
    for (const CellResult* cell : cells) {
      const auto base = bases.find(scale.point(cell->config));
      if (base == bases.end() || base->second == cell || !is_compared(*cell)) continue;
      const Estimate& full = (*base->second)[Metric::steps_per_s];
      const Estimate& got = (*cell)[Metric::steps_per_s];
      if (!full.has_interval() || !got.has_interval()) continue;
      curves[varied.text(cell->config)][base->first] = clearly_above(full, got, 0) ? 1 - got.value / full.value : 0;
    }
    for (const auto& [value, curve] : curves) {
      if (curve.size() < least_points) continue;
      findings.push_back(
          Comparable::finding("threshold", cells, sweep.situation(*cells.front(), {&varied, &along}),
                              fmt::format("as {} varies, {} costs, beside {}, {}.", along.name, value,
                                          varied.text(bases.begin()->second->config), curve_text(curve, scale))));
    }
  }
}

}  // namespace

Crossing crossing_of(const LossCurve& curve, double loss, bool falls) {
  std::vector<std::pair<double, double>> points{curve.begin(), curve.end()};
  if (falls) std::ranges::reverse(points);
  const auto over = std::ranges::find_if(points, [&](const auto& point) { return point.second > loss; });
  if (over == points.end()) return {Crossing::Kind::never};
  if (over == points.begin()) return {Crossing::Kind::always};

  const auto log_odds = [](double share) { return std::log(std::max(share, negligible_loss) / (1 - share)); };
  const auto under = std::prev(over);
  const double between =
      (log_odds(loss) - log_odds(under->second)) / (log_odds(over->second) - log_odds(under->second));
  return {Crossing::Kind::at, std::exp(std::lerp(std::log(under->first), std::log(over->first), between))};
}

std::vector<Finding> threshold_findings(const Comparable& sweep) {
  std::vector<Finding> findings;
  add_thresholds(
      findings, sweep, axis_named("wait"), kernel_scale,
      [](const CellResult& cell, const CellResult&) { return cell.config.wait == WaitMode::spin; },
      [](const CellResult& cell) { return cell.config.wait == WaitMode::blocking && !cell.config.has_load(); });
  for (const Scale& scale : {upload_scale, download_scale}) {
    add_thresholds(
        findings, sweep, axis_named("link"), scale,
        [](const CellResult& cell, const CellResult& first) { return cell.config.link == first.config.link; },
        [](const CellResult&) { return true; });
  }
  return findings;
}

}  // namespace hostpace
