#include "results/result_file.hpp"

#include "input/error.hpp"
#include "input/files.hpp"
#include "results/json.hpp"

namespace hostpace {
namespace {

Json config_json(const Config& config) {
  Json json = Json::object();
  for (const Axis& axis : axes())
    std::visit([&](const auto& value) { json[axis.field_name()] = value; }, axis.field(config));
  if (config.is_real_job()) json.erase(axis_named("kernel").field_name());
  return json;
}

/// Parses each value of an axis once, however many cells have it.
class ConfigReader {
 public:
  ConfigReader() {
    for (const Axis& axis : axes()) columns_.push_back({&axis, axis.field_name()});
  }

  /// An axis that the file lacks did not exist when it was written, and keeps its default.
  Config read(const Json& json) {
    if (!json.is_object()) throw InputError("config is not an object");
    Config config;
    std::size_t found = 0;
    for (auto& [axis, name, known] : columns_) {
      const auto field = json.find(name);
      if (field == json.end()) continue;
      ++found;
      AxisValue& value = known[*field];
      if (!value) value = at_place(name, [&, &parsed = *axis] { return parsed.parse(as_typed(*field, parsed)); });
      value(config, {});
    }
    if (found < json.size()) note_unknown(json);
    // Before there were loaders, pinned load was dealt onto the workers' cores first.
    if (!json.contains("loaders") && config.pin == Pin::core && config.cores > config.driving_threads() &&
        config.load % config.cores != 0) {
      config.pin = Pin::stacked;
    }
    // Then unpinned load always roamed.
    if (!json.contains("loaders") && config.pin == Pin::none && config.deals_load() && config.cores > 1)
      config.pin = Pin::loose;
    return config;
  }

  std::set<std::string> unknown;

 private:
  struct Column {
    const Axis* axis;
    std::string name;
    std::map<Json, AxisValue> known;
  };

  void note_unknown(const Json& json) {
    for (const auto& [name, value] : json.items()) {
      if (std::ranges::count(columns_, name, &Column::name) == 0) unknown.insert(name);
    }
  }

  static std::string as_typed(const Json& field, const Axis& axis) {
    if (field.is_boolean()) return field.get<bool>() ? "on" : "off";
    return field.is_string() ? field.get<std::string>() : field.dump() + axis.field_unit;
  }

  std::vector<Column> columns_;
};

template <class Value>
void write_metrics(Json& json, const std::map<Metric, Value>& values) {
  for (const auto& [metric, value] : values) json[name_of(metric)] = value;
}

template <class Value, class Key = Metric>
std::map<Key, Value> read_metrics(const Json& json) {
  std::map<Key, Value> values;
  for (std::size_t index = 0; index < names_of<Key>.size(); ++index) {
    const auto found = json.find(names_of<Key>[index]);
    if (found == json.end()) continue;
    reading_json(names_of<Key>[index], [&] { found->get_to(values[static_cast<Key>(index)]); });
  }
  return values;
}

Json cell_json(const CellResult& cell) {
  Json json{{"source", name_of(cell.source)}, {"sweep", cell.sweep}, {"config", config_json(cell.config)}};
  if (!cell.error.empty()) json[cell.refused ? "refused" : "error"] = cell.error;
  write_metrics(json, cell.estimates);
  for (const auto& [cause, share] : cell.losses) json["losses"][name_of(cause)] = share;
  if (cell.is_pooled) json["pooled"] = true;
  if (!cell.read_back.empty()) json["read_back"] = cell.read_back;
  for (const Sample& trial : cell.trials) write_metrics(json["trials"].emplace_back(Json::object()), trial);
  return json;
}

CellResult read_cell(const Json& json, ConfigReader& configs) {
  CellResult cell{.source = parse_name<Source>("source", json.at("source").get<std::string>()),
                  .sweep = json.value("sweep", ""),
                  .config = configs.read(json.at("config")),
                  .estimates = read_metrics<Estimate>(json),
                  .read_back = json.value("read_back", ReadBack{}),
                  .error = json.value("error", json.value("refused", "")),
                  .refused = json.contains("refused"),
                  .losses = read_metrics<double, Cause>(json.value("losses", Json::object())),
                  .is_pooled = json.value("pooled", false)};
  for (const Metric metric : {Metric::gpu_busy, Metric::steps_per_s, Metric::cpu_cores, Metric::load_cores}) {
    if (cell.has_figures() && !cell.has(metric)) throw InputError("{} is missing", name_of(metric));
  }
  for (const auto& [metric, estimate] : cell.estimates) {
    if (estimate.value < 0) throw InputError("{} is negative", name_of(metric));
  }
  if (json.contains("trials")) cell.trials = mapped(json["trials"], read_metrics<double>);
  return cell;
}

Json machine_json(const MachineRecord& machine) {
  Json json{{"cpu", machine.cpu},   {"kernel", machine.kernel},
            {"cpus", machine.cpus}, {"quota", or_null(machine.quota)},
            {"gpus", machine.gpus}, {"details", machine.details}};
  for (const TopologyRecord& topology : machine.topologies) json["topologies"].push_back(topology_json(topology));
  return json;
}

MachineRecord read_machine(const Json& json) {
  const Json quota = json.value("quota", Json());
  return {.cpu = json.value("cpu", ""),
          .kernel = json.value("kernel", ""),
          .cpus = json.value("cpus", 0),
          .quota = quota.is_null() ? std::nullopt : std::optional{quota.get<double>()},
          .gpus = json.value("gpus", std::vector<std::string>{}),
          .details = json.value("details", std::map<std::string, std::string>{}),
          .topologies = mapped(json.value("topologies", Json::array()), read_topology)};
}

Result read_result(const Json& json) {
  Result result{.about = json.value("about", ""),
                .machine = reading_json("machine", [&] { return read_machine(json.at("machine")); }),
                .complete = json.value("complete", true),
                .findings = reading_json("findings", [&] { return read_findings(json); })};
  const Json settings = json.value("settings", Json::object());
  for (const Setting& setting : all_settings()) {
    if (settings.contains(setting.name)) setting.set(result.settings, settings[setting.name].get<std::string>());
  }
  ConfigReader configs;
  for (const char* list : {"cells", "pending"}) {
    if (!json.contains(list)) continue;
    if (!json[list].is_array()) throw InputError("{} is not a list", list);
    for (const Json& cell : json[list]) {
      result.cells.push_back(
          reading_json(fmt::format("cell {}", result.cells.size() + 1), [&] { return read_cell(cell, configs); }));
    }
  }
  result.unknown_axes = std::move(configs.unknown);
  guard_secrets(result);
  return result;
}

}  // namespace

Json topology_json(const TopologyRecord& topology) {
  Json boxes = Json::array();
  for (const auto& [depth, kind, title, facts] : topology.boxes)
    boxes.push_back({{"depth", depth}, {"kind", kind}, {"title", title}, {"facts", facts}});
  return {{"name", topology.name}, {"summary", topology.summary}, {"boxes", std::move(boxes)}};
}

TopologyRecord read_topology(const Json& json) {
  TopologyRecord topology{json.at("name"), json.at("summary")};
  for (const Json& box : json.at("boxes")) {
    const int deepest = topology.boxes.empty() ? 0 : topology.boxes.back().depth + 1;
    if (box.at("depth") < 0 || box.at("depth") > deepest) throw InputError("a box of the topology has no parent");
    topology.boxes.push_back({box.at("depth"), box.at("kind"), box.at("title"), box.at("facts")});
  }
  return topology;
}

Json result_json(const Result& result) {
  // The cells come last: an ordered object copies its values as it grows, here and when the file is read.
  Json json = file_heading(result.kind);
  json.update({{"about", result.about},
               {"machine", machine_json(result.machine)},
               {"settings", Json::object()},
               {"complete", result.complete},
               {"findings", findings_json(result.findings)},
               {"pending", Json::array()},
               {"cells", Json::array()}});
  for (const Setting& setting : all_settings()) {
    if (const auto text = setting.text(result.settings)) json["settings"][setting.name] = *text;
  }
  for (const CellResult& cell : result.cells) {
    json[cell.pending() ? "pending" : "cells"].push_back(cell_json(cell));
  }
  return json;
}

std::string result_text(const Result& result) { return json_text(result_json(result)); }

bool is_result(const Json& json) { return json.is_object() && json.contains("format") && json.contains("cells"); }

Result result_from(const Json& json, const std::string& file) {
  const auto kind = kind_of_file(json, file);
  if (!kind || !is_result(json))
    throw InputError("{} is not a hostpace result; `hostpace run --json FILE` writes one", file);
  Result result = reading_json(file, [&] { return read_result(json); });
  result.kind = *kind;
  return result;
}

Result parse_result(std::string_view text, const std::string& file) {
  Result result = result_from(parse_json(text, file), file);
  if (!result.unknown_axes.empty()) {
    throw InputError("{} has the axis {}, which this hostpace does not know; upgrade it", file,
                     in_quotes(*result.unknown_axes.begin()));
  }
  return result;
}

Result load_result(const std::filesystem::path& path) { return parse_result(read_input(path, largest_result), path); }

}  // namespace hostpace
