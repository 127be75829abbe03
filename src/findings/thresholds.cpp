#include "findings/thresholds.hpp"

#include <fmt/ranges.h>

#include <algorithm>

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

struct Point {
  double place;
  double loss;
};

/// From the end where the loss is least. Noise that could hide a loss of `level` says nothing, and is left out.
std::vector<Point> telling_points(const LossCurve& curve, double level, bool falls) {
  std::vector<Point> points;
  for (const auto& [place, loss] : curve) {
    const bool clear = loss.share > loss.noise;
    if (clear || loss.share + loss.noise <= level) points.push_back({place, clear ? loss.share : 0});
  }
  if (falls) std::ranges::reverse(points);
  return points;
}

/// Interpolated on logarithmic scales, on which a fixed cost in each step is nearly a straight line.
double crossing(const Point& under, const Point& over, double level) {
  const auto log_odds = [](double share) { return std::log(std::max(share, negligible_loss) / (1 - share)); };
  const double between = (log_odds(level) - log_odds(under.loss)) / (log_odds(over.loss) - log_odds(under.loss));
  return std::exp(std::lerp(std::log(under.place), std::log(over.place), between));
}

std::optional<std::string> curve_text(const LossCurve& curve, const Scale& scale) {
  std::vector<std::string> parts;
  std::vector<std::string> gains;
  for (const auto& [place, loss] : curve) {
    if (-loss.share > std::max(loss.noise, least_difference)) gains.push_back(scale.text(place));
  }
  if (!gains.empty() && gains.size() == curve.size())
    return fmt::format("nothing: it is faster from {} to {}", gains.front(), gains.back());
  for (const double level : losses_of_note) {
    const auto points = telling_points(curve, level, scale.loss_falls);
    if (points.size() < 2) continue;
    const auto over = std::ranges::find_if(points, [&](const Point& point) { return point.loss > level; });
    if (over != points.begin() && over != points.end()) {
      parts.push_back(fmt::format("over {:.0f}% {} about {}", level * 100, scale.loss_falls ? "below" : "above",
                                  scale.text(crossing(*std::prev(over), *over, level))));
      continue;
    }
    const auto [least, most] = std::minmax(points.front().place, points.back().place);
    parts.push_back(fmt::format("{} {:.0f}% from {} to {}", over == points.end() ? "under" : "over", level * 100,
                                scale.text(least), scale.text(most)));
    // What is under this level everywhere is under the next too.
    if (over == points.end() && points.size() == curve.size()) break;
  }
  if (!gains.empty() && !parts.empty()) parts.push_back(fmt::format("is faster at {}", fmt::join(gains, " and ")));
  return parts.empty() ? std::nullopt : std::optional{joined(parts, ", and ")};
}

/// Compares each value of `varied` that `is_compared` with the one that `is_base`, along a scale.
template <class IsBase, class IsCompared>
void add_thresholds(std::vector<Finding>& findings, const Comparable& sweep, const Axis& varied, const Scale& scale,
                    IsBase is_base, IsCompared is_compared) {
  const Axis& along = axis_named(scale.axis);
  if (!sweep.varies(varied) || !sweep.varies(along)) return;
  const std::size_t first = findings.size();
  for (const CellGroup& cells : sweep.groups({&varied, &along})) {
    std::map<double, const CellResult*> bases;
    for (const CellResult* cell : cells) {
      if (is_base(*cell, *cells.front()) && scale.point(cell->config) > 0) bases[scale.point(cell->config)] = cell;
    }
    std::map<std::string, LossCurve> curves;
    for (const CellResult* cell : cells) {
      const auto base = bases.find(scale.point(cell->config));
      if (base == bases.end() || base->second == cell || !is_compared(*cell)) continue;
      const Loss loss = loss_beside(*base->second, *cell);
      if (std::isfinite(loss.noise)) curves[varied.text(cell->config)][base->first] = loss;
    }
    for (const auto& [value, curve] : curves) {
      if (curve.size() < least_points) continue;
      const char* unknown = source_of(cells) == Source::predicted ? "an amount within the model's error"
                                                                  : "an amount that noise hides; try more --repeats";
      findings.push_back(Comparable::finding(
          "threshold", cells, sweep.situation(*cells.front(), {&varied, &along}),
          fmt::format("As {} varies, {} beside {} costs {}.", along.name, value,
                      varied.text(bases.begin()->second->config), curve_text(curve, scale).value_or(unknown))));
      if (findings.size() > first + 1) findings.back().weight = Weight::detail;
    }
  }
}

}  // namespace

Loss loss_beside(const CellResult& base, const CellResult& cell) {
  const Estimate kept = ratio(cell[Metric::steps_per_s], base[Metric::steps_per_s]);
  return {1 - kept.value, kept.half_width()};
}

std::optional<std::string> kernel_thresholds(const LossCurve& curve) { return curve_text(curve, kernel_scale); }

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
