#include "input/secrets.hpp"
#include "output/answer.hpp"
#include "results/result_file.hpp"

// The library's own macro knows only its unordered type.
#define HOSTPACE_JSON_FIELDS(Type, ...)                                        \
  static void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  static void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

namespace hostpace {

static void to_json(Json& json, Source source) { json = name_of(source); }
static void from_json(const Json& json, Source& source) {
  source = parse_name<Source>("source", json.get<std::string>());
}

HOSTPACE_JSON_FIELDS(Table::Column, title, numeric)
HOSTPACE_JSON_FIELDS(Chart::Scale, title, logarithmic, ticks)
HOSTPACE_JSON_FIELDS(Chart::Point, x, y, label)
HOSTPACE_JSON_FIELDS(Chart::Series, name, source, style, points, tone)
HOSTPACE_JSON_FIELDS(Chart, title, note, x, y, series)
HOSTPACE_JSON_FIELDS(Bars::Part, name, value, tone)
HOSTPACE_JSON_FIELDS(Bars::Bar, name, source, parts, note, winner)
HOSTPACE_JSON_FIELDS(Bars, title, note, unit, bars)

static void to_json(Json& json, const Picture& picture) {
  std::visit([&](const auto& drawn) { json = drawn; }, picture);
}
static void from_json(const Json& json, Picture& picture) {
  picture = json.contains("bars") ? Picture{json.get<Bars>()} : Picture{json.get<Chart>()};
}

HOSTPACE_JSON_FIELDS(Section, heading, table, charts, detail)
HOSTPACE_JSON_FIELDS(Withheld, stand_ins, foreign)
HOSTPACE_JSON_FIELDS(Document, title, about, lead, sources, sections, about_topologies, withheld, charts)

void to_json(Json& json, const Table& table) { json = {{"columns", table.columns}, {"rows", table.rows}}; }

void from_json(const Json& json, Table& table) {
  json.at("columns").get_to(table.columns);
  json.at("rows").get_to(table.rows);
  for (const auto& row : table.rows) {
    if (row.size() > table.columns.size()) throw InputError("a row of a table has more fields than it has columns");
  }
}

Json view_json(const Document& document) {
  Json view = document;
  for (const auto& [text, stand_in] : document.withheld.stand_ins) {
    if (without_secrets(text) != text) view["withheld"]["stand_ins"].erase(text);
  }
  for (std::size_t index = 0; const Section& section : document.sections) {
    if (!section.cells.empty()) view["sections"][index]["sweep"] = section.cells.front()->sweep;
    ++index;
  }
  for (const TopologyRecord& topology : document.topologies) view["topologies"].push_back(topology_json(topology));
  return view;
}

Document view_from(const Json& view, std::span<const CellResult> cells) {
  auto document = view.get<Document>();
  for (std::size_t index = 0; Section & section : document.sections) {
    const Json& saved = view["sections"][index++];
    if (!saved.contains("sweep")) continue;
    const std::string sweep = saved["sweep"];
    section.cells =
        filtered(group_of(cells), [&](const CellResult* cell) { return cell->sweep == sweep && !cell->pending(); });
  }
  document.topologies = mapped(view.value("topologies", Json::array()), read_topology);
  return document;
}

}  // namespace hostpace
