#include <fmt/ranges.h>

#include <algorithm>

#include "commands/report/saved.hpp"
#include "job/preload.hpp"
#include "results/json.hpp"

namespace hostpace::review {
namespace {

bool is_estimate(const Json& json) { return json.contains("value") && json.contains("low") && json.contains("high"); }

std::string field_text(const Json& json) {
  if (json.is_null()) return "-";
  if (json.is_string()) return json;
  if (json.is_number_float()) return fmt::format("{:.4g}", json.get<double>());
  if (is_estimate(json)) {
    const std::string value = field_text(json["value"]);
    return json["low"].is_null()
               ? value
               : fmt::format("{} ({} to {})", value, field_text(json["low"]), field_text(json["high"]));
  }
  if (json.is_primitive()) return json.dump();
  std::vector<std::string> parts;
  for (const auto& [key, value] : json.items())
    parts.push_back((json.is_object() ? key + " " : "") + field_text(value));
  return fmt::format("{}", fmt::join(parts, json.is_object() ? ", " : "; "));
}

/// A row for each item of a list, and a column for each of their keys or places.
Table list_table(const Json& list) {
  Table table;
  for (const Json& item : list) {
    auto& row = table.rows.emplace_back();
    for (const auto& [key, value] : item.items()) {
      const auto column = std::ranges::find(table.columns, key, &Table::Column::title) - table.columns.begin();
      if (column == std::ssize(table.columns)) table.columns.push_back({key, value.is_number() || is_estimate(value)});
      row.resize(table.columns.size());
      row[column] = field_text(value);
    }
  }
  for (auto& row : table.rows) row.resize(table.columns.size());
  return table;
}

void add_fields(const Json& object, const std::string& prefix, std::vector<Section>& sections) {
  for (const auto& [key, value] : object.items()) {
    if (key == "findings" || (prefix.empty() && file_heading({}).contains(key))) continue;
    if (key == "command") {
      sections.front().table.rows.push_back({key, shell_line(value)});
    } else if (value.is_array() && !value.empty() && value.front().is_structured()) {
      sections.push_back({prefix + key, list_table(value)});
    } else if (value.is_object() && !is_estimate(value)) {
      add_fields(value, prefix + key + " ", sections);
    } else if (!value.is_array() || !value.empty()) {
      sections.front().table.rows.push_back({prefix + key, field_text(value)});
    }
  }
}

Chart contest_chart(const Json& waits) {
  const bool by_figure = std::ranges::any_of(waits, [](const Json& wait) { return wait.contains("figure"); });
  const char* field = by_figure ? "figure" : "wall_s";
  Chart chart{.title = by_figure ? "The printed figure against CPU cost" : "Time against CPU cost",
              .note = by_figure ? "to the left is cheaper" : "down and to the left is better",
              .x = {"CPU seconds"},
              .y = {by_figure ? "printed figure" : "wall seconds"}};
  for (const Json& wait : waits) {
    if (!wait.contains(field)) continue;
    chart.series.push_back({wait.at("wait"),
                            Source::measured,
                            Chart::Series::Style::points,
                            {{wait.at("cpu_s").at("value"), wait[field]}}});
  }
  return chart;
}

void put_verdict_first(FileKind kind, const Json& json, std::vector<Finding>& findings) {
  if (json.contains("kind")) return;
  const auto add = [&](std::string text) { findings.insert(findings.begin(), {"verdict", std::move(text)}); };
  if (kind == FileKind::trial && !findings.empty()) std::ranges::rotate(findings, findings.end() - 1);
  if (kind == FileKind::topology) add("The machine has " + counted(std::ssize(json["gpus"]), "GPU") + ".");
  if (kind == FileKind::compare) {
    add(fmt::format("On {}, the {} is {} times as fast as the {}.", field_text(json["workload"]),
                    field_text(json.at("to").at("name")), field_text(json["speedup"]),
                    field_text(json.at("from").at("name"))));
  }
}

}  // namespace

Table fields_table(const Json& json) {
  Table table{{{"field"}, {"number", true}, {"text"}}};
  const Json fields = json.flatten();
  for (const auto& [pointer, value] : fields.items()) {
    table.rows.push_back({pointer, value.is_number() ? value.dump() : "",
                          value.is_number() || value.is_null() ? "" : field_text(value)});
  }
  return table;
}

Document plain_document(FileKind kind, const Json& json) {
  Document document{.title = "What hostpace " + name_of(kind) + " found", .findings = read_findings(json)};
  put_verdict_first(kind, json, document.findings);
  if (json.contains("source")) document.sources = {parse_name<Source>("source", json["source"].get<std::string>())};
  document.sections.push_back({"hostpace " + name_of(kind), {{{"field"}, {"value"}}}});
  add_fields(json, "", document.sections);

  if (kind == FileKind::trial) {
    document.withheld.add(shell_line(json["command"]), "COMMAND");
    for (const Json& wait : json["waits"]) {
      // After how a run ended comes the last line that it printed.
      const std::string failure = wait.value("failure", "");
      if (const auto end = failure.find(": "); end != std::string::npos)
        document.withheld.add(failure.substr(end + 2), "OUTPUT");
    }
    document.sections.back().charts = {contest_chart(json["waits"])};
  }
  for (const Json& file : json.value("files", Json::array())) document.withheld.add(file, "FILE");
  return document;
}

}  // namespace hostpace::review
