#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "output/page/markup.hpp"
#include "output/result_views.hpp"
#include "results/json.hpp"

namespace hostpace {
namespace {

const std::array style_names{"line", "points", "guide"};

/// [value, low, high], without the digits that no chart shows. An end that is not finite becomes null.
Json short_estimate(const Estimate& estimate) {
  constexpr double steps = 1e4;
  const auto shortened = [](double number) { return std::round(number * steps) / steps; };
  return Json::array({shortened(estimate.value), shortened(estimate.low), shortened(estimate.high)});
}

Json scale_json(const Chart::Scale& scale) {
  return {{"title", scale.title}, {"logarithmic", scale.logarithmic}, {"ticks", scale.ticks}};
}

Json chart_json(const Chart& chart) {
  Json all = Json::array();
  for (const Chart::Series& series : chart.series) {
    Json points = Json::array();
    for (const auto& [x, y, label] : series.points)
      points.push_back({{"x", {x}}, {"y", short_estimate(y)}, {"label", label}, {"source", name_of(series.source)}});
    all.push_back({{"name", series.name},
                   {"style", style_names.at(static_cast<std::size_t>(series.style))},
                   {"tone", name_of(series.tone)},
                   {"points", std::move(points)}});
  }
  return {{"title", chart.title},
          {"note", chart.note},
          {"x", scale_json(chart.x)},
          {"y", scale_json(chart.y)},
          {"series", std::move(all)}};
}

/// Where a value stands among its axis's others: a number, a link's rate, or a wait's place in the list of waits.
double place_of(const Axis& axis, const Config& config) {
  if (axis.name == "link") return config.link ? line_gbps(*config.link) : std::numeric_limits<double>::max();
  if (axis.name == "wait") return static_cast<double>(config.wait);
  const Field field = axis.field(config);
  if (const auto* whole = std::get_if<std::int64_t>(&field)) return static_cast<double>(*whole);
  return std::holds_alternative<double>(field) ? std::get<double>(field) : 0;
}

/// Adds to each row the index of its config's value.
Json axis_json(const Axis& axis, std::span<const Config> configs, std::vector<Json>& rows) {
  using Value = std::pair<double, std::string>;
  const auto of_cells =
      mapped(configs, [&](const Config& config) { return Value{place_of(axis, config), axis.text(config)}; });
  const std::set<Value> distinct{of_cells.begin(), of_cells.end()};
  const std::vector<Value> values{distinct.begin(), distinct.end()};
  for (std::size_t cell = 0; cell < rows.size(); ++cell)
    rows[cell].push_back(std::ranges::lower_bound(values, of_cells[cell]) - values.begin());

  const Field example = axis.field(configs.front());
  const bool numeric = !std::holds_alternative<bool>(example) && !std::holds_alternative<std::string>(example);
  return {{"name", axis.name}, {"numeric", numeric}, {"values", values}};
}

std::string script_text(const Json& json) {
  // Only a '<' can end the element, or begin a comment in it.
  return boost::replace_all_copy(json.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
}

}  // namespace

std::string chart_data(const Chart& chart) { return script_text(chart_json(chart)); }

std::string sweep_data(CellGroup cells) {
  constexpr std::array metrics{Metric::steps_per_s, Metric::gpu_busy,    Metric::cpu_cores, Metric::load_cores,
                               Metric::step_p99_us, Metric::copied_gbps, Metric::gpu_watts};
  std::erase_if(cells, [](const CellResult* cell) { return !cell->has_figures(); });
  if (cells.size() < 2) return "";
  const auto configs = mapped(cells, &CellResult::config);

  Json json{{"axes", Json::array()}, {"metrics", Json::array()}, {"cells", Json::array()}};
  std::vector<Json> indices(cells.size(), Json::array());
  for (const Axis* axis : varying_axes(configs)) json["axes"].push_back(axis_json(*axis, configs, indices));
  for (const Metric metric : metrics) json["metrics"].push_back(name_of(metric));
  for (std::size_t index = 0; const CellResult* cell : cells) {
    Json& row = json["cells"].emplace_back(Json::array({source_label(*cell), std::move(indices[index++])}));
    for (const Metric metric : metrics) row.push_back(cell->has(metric) ? short_estimate((*cell)[metric]) : Json());
  }
  return script_text(json);
}

}  // namespace hostpace
