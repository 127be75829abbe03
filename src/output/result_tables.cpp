#include <algorithm>
#include <map>
#include <set>

#include "output/result_views.hpp"

namespace hostpace {
namespace {

struct FigureColumn {
  Metric metric;
  const char* title;
  std::string (*text)(const Estimate&);
};

std::string plain_figure(const Estimate& estimate) { return rounded(estimate.value); }
std::string microseconds_figure(const Estimate& estimate) { return rounded(Microseconds{estimate.value}); }

const std::array figure_columns{
    FigureColumn{Metric::gpu_busy, "GPU busy %", share_with_interval},
    FigureColumn{Metric::steps_per_s, "steps/s", [](const Estimate& estimate) { return with_interval(estimate); }},
    FigureColumn{Metric::slowest_steps_per_s, "job steps/s",
                 [](const Estimate& estimate) { return with_interval(estimate); }},
    FigureColumn{Metric::figure, "figure", [](const Estimate& estimate) { return with_interval(estimate); }},
    FigureColumn{Metric::wall_s, "run", [](const Estimate& estimate) { return rounded(Seconds{estimate.value}); }},
    FigureColumn{Metric::step_p50_us, "step p50", microseconds_figure},
    FigureColumn{Metric::step_p99_us, "step p99", microseconds_figure},
    FigureColumn{Metric::cpu_cores, "CPUs used", plain_figure},
    FigureColumn{Metric::load_cores, "CPUs of load", plain_figure},
    FigureColumn{Metric::throttled_share, "throttled",
                 [](const Estimate& estimate) { return percent(estimate.value); }},
    FigureColumn{Metric::copied_gbps, "GB/s", plain_figure},
};

/// GPUs in lockstep all go at the slowest one's rate, which is their job's own. Others make no one job.
bool has_figure(const CellResult& cell, const FigureColumn& column) {
  return cell.has(column.metric) && (column.metric != Metric::slowest_steps_per_s || cell.config.in_lockstep());
}

bool worth_showing(const FigureColumn& column, const CellGroup& cells) {
  return std::ranges::any_of(
      cells, [&](const CellResult* cell) { return has_figure(*cell, column) && (*cell)[column.metric].value > 0; });
}

std::string constants_of(const Config& config, std::span<const Axis* const> varying) {
  return describe(config, filtered(axes_set_in(config, {"gpus", "cores", "wait"}),
                                   [&](const Axis* axis) { return std::ranges::count(varying, axis) == 0; }));
}

std::string note_on(const CellResult& cell) {
  if (!cell.error.empty()) return cell.refused ? ", refused" : ", failed";
  return cell.config.link && cell.config.may_use_links() && cell.source < Source::emulated ? ", imitated link" : "";
}

}  // namespace

Section sweep_section(const CellGroup& cells, bool figures) {
  const auto varying = varying_axes(cells);
  const auto shown =
      filtered(figure_columns, [&](const auto& column) { return figures && worth_showing(column, cells); });

  Table table;
  for (const Axis* axis : varying) table.columns.push_back({axis->name});
  for (const FigureColumn& column : shown) table.columns.push_back({column.title, true});
  table.columns.push_back({"source"});

  const bool grouped = figures && varying.size() > 1 && varying.back()->name == "wait";
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const CellResult& cell = *cells[index];
    if (grouped && index > 0 && without_wait(cell.config) != without_wait(cells[index - 1]->config))
      table.rows.emplace_back();
    auto& row = table.rows.emplace_back();
    for (const Axis* axis : varying) row.push_back(axis->text(cell.config));
    for (const FigureColumn& column : shown)
      row.push_back(has_figure(cell, column) ? column.text(cell[column.metric]) : "-");
    row.push_back(source_label(cell));
  }
  return {.heading = constants_of(cells.front()->config, varying), .table = std::move(table), .cells = cells};
}

std::string source_label(const CellResult& cell) { return name_of(cell.source) + note_on(cell); }

void add_exact(std::vector<std::string>& row, const std::optional<Estimate>& estimate) {
  const auto [value, low, high] = estimate.value_or(Estimate{std::nan("")});
  row.insert(row.end(), {exact_number(value), exact_number(low), exact_number(high)});
}

Table full_table(const Result& result) {
  std::set<Metric> metrics;
  for (const CellResult& cell : result.cells) {
    for (const auto& [metric, estimate] : cell.estimates) metrics.insert(metric);
  }
  Table table{.columns = {{"source"}, {"sweep"}}};
  for (const Axis& axis : axes()) table.columns.push_back({axis.field_name()});
  for (const Metric metric : metrics) {
    for (const char* end : {"", "_low", "_high"}) table.columns.push_back({name_of(metric) + end, true});
  }
  table.columns.insert(table.columns.end(), {{"trials", true}, {"error"}});

  for (const CellResult& cell : result.cells) {
    if (cell.pending()) continue;
    auto& row = table.rows.emplace_back(std::vector{name_of(cell.source), cell.sweep});
    for (const Axis& axis : axes())
      row.push_back(std::visit([](const auto& value) { return fmt::format("{}", value); }, axis.field(cell.config)));
    for (const Metric metric : metrics) add_exact(row, cell.has(metric) ? std::optional{cell[metric]} : std::nullopt);
    row.insert(row.end(), {std::to_string(cell.trials.size()), cell.error});
  }
  return table;
}

std::string links_under_load(std::span<const CellResult* const> cells) {
  std::set<std::string> links;
  for (const CellResult* cell : cells)
    std::ranges::copy(value_in(cell->read_back, "links"), std::inserter(links, links.end()));
  return joined(links, " and ");
}

std::string machine_line(const MachineRecord& machine) {
  std::map<std::string, int> cards;
  for (const std::string& name : machine.gpus) ++cards[name];
  auto parts = mapped(cards, [](const auto& card) { return fmt::format("{} × {}", card.second, card.first); });
  for (const auto& [name, detail] : machine.details)
    parts.push_back(name == "backend" ? detail : fmt::format("{} {}", name, detail));
  if (machine.cpus > 0)
    parts.push_back(counted(machine.cpus, "CPU") + (machine.cpu.empty() ? "" : " of " + machine.cpu));
  if (machine.quota) parts.push_back(fmt::format("a CPU limit of {} cores", rounded(*machine.quota)));
  if (!machine.kernel.empty()) parts.push_back(machine.kernel);
  return joined(parts);
}

std::string share_with_interval(const Estimate& share) {
  const auto within = [](double part) { return std::clamp(part, 0.0, 1.0); };
  const double value = within(share.value);
  if (!share.has_interval()) return rounded(value * 100);
  if (value >= share.half_width() && value + share.half_width() <= 1) return with_interval(share, 100);
  return fmt::format("{} ({:.0f}-{:.0f})", rounded(value * 100), std::floor(within(share.low) * 100),
                     std::ceil(within(share.high) * 100));
}

std::string with_interval(const Estimate& estimate, double scale) {
  std::string value = rounded(estimate.value * scale);
  if (!estimate.has_interval()) return value;
  // An interval that lies more on one side would seem to reach as far on the other.
  constexpr double most_misplaced_share = 0.02;
  if (2 * estimate.half_width() - (estimate.high - estimate.low) > std::abs(estimate.value) * most_misplaced_share)
    return fmt::format("{} ({}-{})", value, rounded(estimate.low * scale), rounded(estimate.high * scale));
  const auto point = value.find('.');
  return fmt::format("{} ±{:.{}f}", value, estimate.half_width() * scale,
                     point == std::string::npos ? 0 : value.size() - point - 1);
}

}  // namespace hostpace
