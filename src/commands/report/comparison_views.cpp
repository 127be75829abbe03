// A comparison as a document, as JSON and as CSV.

#include <algorithm>

#include "commands/report/comparison.hpp"
#include "output/result_views.hpp"
#include "output/text.hpp"

namespace hostpace::review {
namespace {

using Style = Chart::Series::Style;

std::optional<Estimate> estimate_of(const Reading* reading) {
  return reading != nullptr ? reading->estimate : std::nullopt;
}

std::string reading_text(const Reading* reading) {
  const auto estimate = estimate_of(reading);
  return estimate ? with_interval(*estimate) : "-";
}

Table changes_table(const Comparison& comparison, const FileNames& names) {
  const bool pair = comparison.is_pair();
  Table table{{{"result"},
               {"where"},
               {"verdict"},
               {"change", true},
               {"of"},
               {pair ? "before" : "median", true},
               {pair ? "after" : "its own", true},
               {"source"}}};
  for (const Change& change : comparison.changes) {
    if (change.verdict > Verdict::unsure) break;
    const auto ratio = change.ratio();
    table.rows.push_back({names[change.file], change.either().subject, name_of(change.verdict),
                          ratio ? (*ratio > 1 ? "+" : "") + percent(*ratio - 1) : "-", change.either().unit,
                          reading_text(change.reference), reading_text(change.reading), sources_text(change)});
  }
  if (!pair) return table;
  table.columns.erase(table.columns.begin());
  for (auto& row : table.rows) row.erase(row.begin());
  return table;
}

/// As a percentage of the reference's, so that higher is better for a time too. Unset for a cost.
std::optional<Estimate> relative_speed(const Change& change) {
  if (!change.ratio() || change.reading->kind == Reading::Kind::cost) return std::nullopt;
  const Estimate& own = *change.reading->estimate;
  const Estimate& reference = *change.reference->estimate;
  const Estimate speed = change.reading->kind == Reading::Kind::rate ? ratio(own, reference) : ratio(reference, own);
  return Estimate{speed.value * 100, speed.low * 100, speed.high * 100};
}

Tone tone_of(Verdict verdict) {
  return verdict <= Verdict::worse ? Tone::bad : verdict == Verdict::better ? Tone::good : Tone::quiet;
}

/// The speeds that fell most and rose most, by name. Empty if none changed.
Bars changes_bars(const Comparison& comparison, const FileNames& names) {
  constexpr int most_of_a_verdict = 3;
  const bool pair = comparison.is_pair();
  Bars bars{.title = "The speeds that changed most", .unit = pair ? "% of before" : "% of the median"};
  std::map<Verdict, int> counts;
  for (const Change& change : comparison.changes) {
    const auto speed = change.verdict <= Verdict::better ? relative_speed(change) : std::nullopt;
    if (!speed || ++counts[change.verdict] > most_of_a_verdict) continue;
    bars.bars.push_back({fmt::format("{}: {}{}", name_of(change.verdict), pair ? "" : names[change.file] + ", ",
                                     change.reading->subject),
                         std::max(change.reading->source, change.reference->source),
                         {{change.reading->unit, *speed, tone_of(change.verdict)}}});
  }
  return bars;
}

/// A point for each figure: in order of speed for two files, and above its file for many.
Chart speeds_chart(const Comparison& comparison, const FileNames& names) {
  const bool pair = comparison.is_pair();
  std::vector<std::pair<Estimate, const Change*>> speeds;
  for (const Change& change : comparison.changes) {
    if (const auto speed = relative_speed(change)) speeds.emplace_back(*speed, &change);
  }
  std::ranges::stable_sort(speeds, {}, [](const auto& speed) { return speed.first.value; });

  Chart chart{.title = pair ? "Speed after, against before" : "Speed against the median",
              .note = "a point for each figure; higher is better",
              .x = {pair ? "figures, from the most slowed" : "result, in the order given"},
              .y = {pair ? "% of before" : "% of the median"}};
  const auto count = static_cast<double>(pair ? speeds.size() : names.size());
  for (double place = 1; place <= count; ++place) chart.x.ticks[place] = fmt::format("{:.0f}", place);
  // Only so many points can be told apart. Every one that stands out is drawn, and an even share of the rest.
  constexpr std::size_t most_quiet_points = 2000;
  const std::size_t stride = speeds.size() / most_quiet_points + 1;
  std::map<std::pair<Verdict, Source>, std::vector<Chart::Point>, std::greater<>> groups;
  for (std::size_t rank = 0; const auto& [speed, change] : speeds) {
    const Verdict shown = change->verdict <= Verdict::better ? change->verdict : Verdict::same;
    if (rank++ % stride != 0 && shown == Verdict::same) continue;
    // A file's points fan out a little, the slowest to the left.
    const double aside = (static_cast<double>(rank) / static_cast<double>(speeds.size()) - 0.5) / 2;
    groups[{shown, std::max(change->reading->source, change->reference->source)}].push_back(
        {pair ? static_cast<double>(rank) : static_cast<double>(change->file + 1) + aside, speed,
         (pair ? "" : names[change->file] + ", ") + change->reading->subject});
  }
  for (auto& [group, points] : groups)
    chart.series.push_back({group.first == Verdict::same ? "no clear difference" : name_of(group.first), group.second,
                            Style::points, std::move(points), tone_of(group.first)});
  if (!speeds.empty())
    chart.series.push_back({"", chart.series.front().source, Style::guide, {{0.5, {100}}, {count + 0.5, {100}}}});
  return chart;
}

/// A small change that every cell shares shows here, though no single figure is sure of it.
std::optional<std::string> overall_speed(const Comparison& comparison) {
  constexpr std::size_t least_speeds = 3;
  std::vector<double> logs;
  for (const Change& change : comparison.changes) {
    if (const auto speed = relative_speed(change)) logs.push_back(std::log(speed->value));
  }
  if (logs.size() < least_speeds) return std::nullopt;
  const auto [mean, low, high] = estimate_difference(logs);
  return fmt::format("Over {} speeds, the geometric mean is {}% of before (95% interval {} to {}).", logs.size(),
                     rounded(std::exp(mean)), rounded(std::exp(low)), rounded(std::exp(high)));
}

Table files_table(const Comparison& comparison, const FileNames& names) {
  std::vector<std::vector<double>> speeds(names.size());
  std::vector<std::map<Verdict, int>> counts(names.size());
  for (const Change& change : comparison.changes) {
    ++counts[change.file][change.verdict];
    if (const auto speed = relative_speed(change)) speeds[change.file].push_back(speed->value);
  }
  Table table{{{"", true},
               {"result"},
               {"speed, % of median", true},
               {"worse", true},
               {"better", true},
               {"lost", true},
               {"source"}}};
  for (std::size_t file = 0; file < names.size(); ++file) {
    auto& row = table.rows.emplace_back(std::vector{
        std::to_string(file + 1), names[file], speeds[file].empty() ? "-" : rounded(geometric_mean(speeds[file]))});
    for (const Verdict verdict : {Verdict::worse, Verdict::better, Verdict::lost})
      row.push_back(std::to_string(counts[file][verdict]));
    row.push_back(
        joined(mapped<std::set>(comparison.files[file].all, [](const Reading& each) { return name_of(each.source); })));
  }
  return table;
}

Document comparison_document(const Comparison& comparison, const FileNames& names) {
  const bool pair = comparison.is_pair();
  Document document{.title = pair ? "What changed" : "Which result is the odd one out",
                    .lead = {pair ? fmt::format("Before: {}. After: {}.", names[0], names[1])
                                  : fmt::format("{} results, each set against the median of all.", names.size())},
                    .findings = comparison_findings(comparison, names)};
  for (const Readings& file : comparison.files) {
    for (const Reading& reading : file.all) document.sources.insert(reading.source);
    document.withheld.add(file.withheld);
  }
  if (auto overall = pair ? overall_speed(comparison) : std::nullopt) document.lead.push_back(std::move(*overall));
  if (!pair) document.sections.push_back({"Results", files_table(comparison, names)});
  document.sections.push_back({"Figures that moved", changes_table(comparison, names)});
  document.sections.front().charts = {speeds_chart(comparison, names)};
  if (Bars bars = changes_bars(comparison, names); !bars.bars.empty()) document.charts = {std::move(bars)};
  if (!pair && document.sections.back().table.rows.empty()) document.sections.pop_back();
  fill_in_sources(document);
  return document;
}

Json comparison_json(const Comparison& comparison) {
  const FileNames names = mapped(comparison.files, &Readings::file);
  const auto side_json = [](const Reading* reading) {
    const auto estimate = estimate_of(reading);
    Json json = estimate ? Json(*estimate) : Json();
    if (estimate) json["source"] = name_of(reading->source);
    return json;
  };
  Json json{{"files", names},
            {"tolerance", comparison.tolerance},
            {"passed", comparison.passed()},
            {"changes", Json::array()}};
  for (const Change& change : comparison.changes) {
    if (change.verdict == Verdict::same) break;
    json["changes"].push_back({{"file", names[change.file]},
                               {"subject", change.either().subject},
                               {"unit", change.either().unit},
                               {"verdict", name_of(change.verdict)},
                               {"reference", side_json(change.reference)},
                               {"reading", side_json(change.reading)}});
  }
  return json;
}

/// A row for every figure of every file, changed or not.
Table comparison_spreadsheet(const Comparison& comparison) {
  Table table{{{"source"}, {"file"}, {"subject"}, {"unit"}, {"verdict"}}};
  for (const std::string side : {"reference", "reading"}) {
    for (const char* end : {"", "_low", "_high"}) table.columns.push_back({side + end, true});
  }
  for (const Change& change : comparison.changes) {
    auto& row =
        table.rows.emplace_back(std::vector{sources_text(change), comparison.files[change.file].file,
                                            change.either().subject, change.either().unit, name_of(change.verdict)});
    for (const Reading* side : {change.reference, change.reading}) add_exact(row, estimate_of(side));
  }
  return table;
}

}  // namespace

Answer comparison_answer(const Comparison& comparison, bool all) {
  const FileNames names = mapped(comparison.files, &Readings::file);
  // For Markdown, as the file of a node is usually named after it.
  FileNames numbered;
  while (numbered.size() < names.size()) numbered.push_back(fmt::format("result {}", numbered.size() + 1));
  Answer answer{FileKind::report,
                [&] { return comparison_json(comparison); },
                [&] { return comparison_spreadsheet(comparison); },
                comparison_document(comparison, names),
                {{"markdown", document_as_markdown(comparison_document(comparison, numbered), all)}}};
  // For Markdown that is made later, from the saved comparison.
  for (std::size_t file = 0; file < names.size(); ++file)
    answer.document.withheld.stand_ins.emplace(names[file], numbered[file]);
  return answer;
}

}  // namespace hostpace::review
