#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "commands/probe/probe.hpp"

namespace hostpace::probe {
namespace {

std::string range_text(const std::optional<Range>& range) {
  if (!range) return "";
  const auto least = std::lround(range->least);
  const auto most = std::lround(range->most);
  return least == most ? std::to_string(least) : fmt::format("{}-{}", least, most);
}

Section main_section(const CardResult& card, const std::string& driver) {
  constexpr double gib = 1 << 30;
  std::string heading =
      fmt::format("{} at {}: compute capability {}, {} multiprocessors, {} GiB", card.name, card.bus_id,
                  card.compute_capability, card.multiprocessors, rounded(static_cast<double>(card.memory.count) / gib));
  if (card.watts_limit) heading += fmt::format(", {} W", rounded(*card.watts_limit));
  if (card.link) heading += ", " + to_text(*card.link);
  Section section{
      fmt::format("{}; {}; measured", heading, driver),
      {{{"figure"}, {"value", true}, {""}, {"±", true}, {"SM MHz", true}, {"W", true}, {"state"}, {"note"}}},
      {roofline_chart(card), sweep_chart(card, Part::stream_fp64), sweep_chart(card, Part::link)}};
  std::optional<Part> last;
  for (const Figure& figure : card.figures) {
    if (figure.at) continue;
    if (last && last != figure.part && !(is_workload(*last) && is_workload(figure.part)))
      section.table.rows.emplace_back();
    last = figure.part;
    const Conditions& seen = figure.conditions;
    const Estimate& estimate = figure.estimate;
    section.table.rows.push_back({figure.name, rounded(estimate.value), figure.unit,
                                  estimate.value > 0 ? percent(estimate.half_width() / estimate.value) : "",
                                  range_text(seen.sm_mhz), seen.watts ? rounded(seen.watts->most) : "",
                                  seen.performance_state ? "P" + range_text(seen.performance_state) : "",
                                  figure.detail});
  }
  return section;
}

/// A row for each point of a part's sweeps, and a column for each sweep.
Table sweep_table(const CardResult& card, Part part) {
  Table table{{{part == Part::link ? "copy" : "blocks", true}}};
  std::map<std::uint64_t, std::vector<std::string>> rows;
  for (const Figure& figure : card.figures) {
    if (figure.part != part || !figure.at) continue;
    const auto column = std::ranges::find(table.columns, figure.name, &Table::Column::title) - table.columns.begin();
    if (column == std::ssize(table.columns)) table.columns.push_back({figure.name, true});
    auto& row = rows[*figure.at];
    row.resize(table.columns.size());
    row[0] = part == Part::link ? to_text(Bytes{*figure.at}) : std::to_string(*figure.at);
    row[column] = rounded(figure.estimate.value);
  }
  for (auto& [at, row] : rows) {
    row.resize(table.columns.size());
    table.rows.push_back(std::move(row));
  }
  return table;
}

Document probe_document(const ProbeResult& result) {
  Document document{
      .title = "What the cards and their links can do", .sources = {Source::measured}, .findings = result.findings};
  for (const CardResult& card : result.cards) {
    document.sections.push_back(main_section(card, result.driver));
    const auto add_sweep = [&](Part part, std::string heading) {
      if (Table table = sweep_table(card, part); !table.rows.empty())
        document.sections.push_back({std::move(heading), std::move(table)});
    };
    add_sweep(Part::link, "GB/s by the size of a copy; \"both\" is the sum of the two directions at once");
    add_sweep(Part::stream_fp64, fmt::format("Microseconds by blocks of 256 threads; {} run at once", card.wave));
  }
  return document;
}

/// A row for every figure, the points of sweeps too.
Table probe_spreadsheet(const ProbeResult& result) {
  Table table{{{"source"},
               {"card"},
               {"bus_id"},
               {"part"},
               {"name"},
               {"at", true},
               {"unit"},
               {"value", true},
               {"low", true},
               {"high", true},
               {"limiter"},
               {"roofline_share", true},
               {"sm_mhz_least", true},
               {"sm_mhz_most", true},
               {"watts_most", true},
               {"throttle_reasons"}}};
  const auto number = exact_number;
  for (const CardResult& card : result.cards) {
    for (const Figure& figure : card.figures) {
      const auto& [sm_mhz, memory_mhz, watts, state, reasons] = figure.conditions;
      table.rows.push_back({name_of(Source::measured), card.name, card.bus_id, name_of(figure.part), figure.name,
                            figure.at ? std::to_string(*figure.at) : "", figure.unit, number(figure.estimate.value),
                            number(figure.estimate.low), number(figure.estimate.high),
                            figure.roofline ? name_of(figure.roofline->limiter) : "",
                            figure.roofline ? number(figure.roofline->share) : "", sm_mhz ? number(sm_mhz->least) : "",
                            sm_mhz ? number(sm_mhz->most) : "", watts ? number(watts->most) : "",
                            joined(reasons, "; ")});
    }
  }
  return table;
}

}  // namespace

Answer probe_answer(const ProbeResult& result) {
  return {.kind = FileKind::probe,
          .fields = [&] { return probe_json(result); },
          .spreadsheet = [&] { return probe_spreadsheet(result); },
          .document = probe_document(result),
          .saves_view = false};
}

}  // namespace hostpace::probe
