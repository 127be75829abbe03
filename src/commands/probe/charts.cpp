#include <fmt/format.h>

#include <algorithm>

#include "commands/probe/probe.hpp"

namespace hostpace::probe {
namespace {

using Style = Chart::Series::Style;

constexpr double operations_per_unit = 1e9;
// The roofs reach this many times beyond the outermost workload or ridge.
constexpr double roof_margin = 4;

/// A workload that moves no bytes stands at `rightmost`.
std::optional<Chart::Series> workload_on_roofline(const CardResult& card, const Figure& figure, double rightmost) {
  const auto& [limiter, intensity, share] = *figure.roofline;
  const auto ceiling = card.ceiling(limiter);
  if (!ceiling) return std::nullopt;
  const double rate = share * *ceiling * (limiter == Resource::memory ? intensity : 1) / operations_per_unit;
  const double half_width = rate * figure.estimate.half_width() / figure.estimate.value;
  const bool moves_bytes = std::isfinite(intensity);
  return Chart::Series{figure.name + (moves_bytes ? "" : " (moves no bytes)"),
                       Source::measured,
                       Style::points,
                       {{moves_bytes ? intensity : rightmost,
                         {rate, rate - half_width, rate + half_width},
                         fmt::format("{} of the {} roof", percent(share), name_of(limiter))}}};
}

}  // namespace

Chart roofline_chart(const CardResult& card) {
  Chart chart{.title = "Roofline", .x = {"operations for each byte", true}, .y = {"10⁹ operations/s", true}};
  const auto bandwidth = card.ceiling(Resource::memory);
  if (!bandwidth) return chart;
  chart.note = fmt::format("The slope is memory, at {} GB/s; each flat roof is a kind of arithmetic.",
                           rounded(*bandwidth / operations_per_unit));

  std::map<Resource, double> roofs;
  std::set<double> intensities;
  for (const Resource resource : {Resource::fp32, Resource::fp64, Resource::int32}) {
    if (const auto rate = card.ceiling(resource)) intensities.insert((roofs[resource] = *rate) / *bandwidth);
  }
  if (roofs.empty()) return chart;
  std::vector<const Figure*> placed;
  for (const Figure& figure : card.figures) {
    if (!figure.roofline || figure.at) continue;
    placed.push_back(&figure);
    if (std::isfinite(figure.roofline->operations_per_byte)) intensities.insert(figure.roofline->operations_per_byte);
  }
  const double leftmost = *intensities.begin() / roof_margin;
  const double rightmost = *intensities.rbegin() * roof_margin;

  for (const Figure* figure : placed) {
    if (auto series = workload_on_roofline(card, *figure, rightmost)) chart.series.push_back(std::move(*series));
  }
  for (const auto& [resource, rate] : roofs) {
    Chart::Series roof{name_of(resource), Source::measured, Style::guide};
    for (const double intensity : {leftmost, rate / *bandwidth, rightmost})
      roof.points.push_back({intensity, {std::min(rate, intensity * *bandwidth) / operations_per_unit}});
    chart.series.push_back(std::move(roof));
  }
  return chart;
}

Chart sweep_chart(const CardResult& card, Part part) {
  const bool is_link = part == Part::link;
  Chart chart =
      is_link ? Chart{.title = "Link rate against the size of a copy", .x = {"bytes in each copy", true}, .y = {"GB/s"}}
              : Chart{.title = "Time against blocks",
                      .note = fmt::format("{} multiprocessors; {} blocks run at once", card.multiprocessors, card.wave),
                      .x = {"blocks of 256 threads", true},
                      .y = {"µs", true}};
  for (const Figure& figure : card.figures) {
    if (figure.part != part || !figure.at) continue;
    auto series = std::ranges::find(chart.series, figure.name, &Chart::Series::name);
    if (series == chart.series.end())
      series = chart.series.insert(series, {figure.name, Source::measured, Style::line});
    const auto at = static_cast<double>(*figure.at);
    const std::string label =
        is_link ? to_text(Bytes{*figure.at}) : counted(static_cast<std::int64_t>(*figure.at), "block");
    series->points.push_back({at, figure.estimate, label});
    if (is_link) chart.x.ticks[at] = label;
  }
  return chart;
}

}  // namespace hostpace::probe
