#include "results/result_file.hpp"

#include "input/error.hpp"
#include "input/files.hpp"
#include "results/json.hpp"

namespace hostpace {
namespace {

constexpr Bytes largest_result{std::uint64_t{1} << 30};

Json config_json(const Config& config) {
  Json json = Json::object();
  for (const Axis& axis : axes()) std::visit([&](auto value) { json[axis.field_name()] = value; }, axis.field(config));
  return json;
}

/// An axis that the file lacks did not exist when it was written, and keeps its default.
Config read_config(const Json& json) {
  Config config;
  for (const Axis& axis : axes()) {
    const auto field = json.find(axis.field_name());
    if (field == json.end()) continue;
    const std::string text = field->is_string()    ? field->get<std::string>()
                             : field->is_boolean() ? (field->get<bool>() ? "on" : "off")
                                                   : field->dump() + axis.field_unit;
    at_place(axis.field_name(), [&] { axis.set(config, text); });
  }
  return config;
}

template <class Value>
void write_metrics(Json& json, const std::map<Metric, Value>& values) {
  for (const auto& [metric, value] : values) json[name_of(metric)] = value;
}

template <class Value>
std::map<Metric, Value> read_metrics(const Json& json) {
  std::map<Metric, Value> values;
  for (std::size_t index = 0; index < names_of<Metric>.size(); ++index) {
    const auto found = json.find(names_of<Metric>[index]);
    if (found != json.end()) found->get_to(values[static_cast<Metric>(index)]);
  }
  return values;
}

Json cell_json(const CellResult& cell) {
  Json json{{"source", name_of(cell.source)}, {"sweep", cell.sweep}, {"config", config_json(cell.config)}};
  if (!cell.error.empty()) json[cell.refused ? "refused" : "error"] = cell.error;
  write_metrics(json, cell.estimates);
  if (!cell.read_back.empty()) json["read_back"] = cell.read_back;
  for (const Sample& trial : cell.trials) write_metrics(json["trials"].emplace_back(Json::object()), trial);
  return json;
}

CellResult read_cell(const Json& json) {
  CellResult cell{.source = parse_name<Source>("source", json.at("source").get<std::string>()),
                  .sweep = json.value("sweep", ""),
                  .config = read_config(json.at("config")),
                  .estimates = read_metrics<Estimate>(json),
                  .read_back = json.value("read_back", ReadBack{}),
                  .error = json.value("error", json.value("refused", "")),
                  .refused = json.contains("refused")};
  for (const Metric metric : {Metric::gpu_busy, Metric::steps_per_s, Metric::cpu_cores, Metric::load_cores}) {
    if (cell.has_figures() && !cell.has(metric)) throw InputError("{} is missing", name_of(metric));
  }
  if (const auto trials = json.find("trials"); trials != json.end()) {
    for (const Json& trial : *trials) cell.trials.push_back(read_metrics<double>(trial));
  }
  return cell;
}

Json machine_json(const MachineRecord& machine) {
  return {{"cpu", machine.cpu},   {"kernel", machine.kernel},
          {"cpus", machine.cpus}, {"quota", machine.quota ? Json(*machine.quota) : Json()},
          {"gpus", machine.gpus}, {"details", machine.details}};
}

MachineRecord read_machine(const Json& json) {
  const Json quota = json.value("quota", Json());
  return {.cpu = json.value("cpu", ""),
          .kernel = json.value("kernel", ""),
          .cpus = json.value("cpus", 0),
          .quota = quota.is_null() ? std::nullopt : std::optional{quota.get<double>()},
          .gpus = json.value("gpus", std::vector<std::string>{}),
          .details = json.value("details", std::map<std::string, std::string>{})};
}

Result read_result(const Json& json) {
  Result result{.about = json.value("about", ""),
                .machine = read_machine(json.at("machine")),
                .complete = json.value("complete", true)};
  const Json settings = json.value("settings", Json::object());
  for (const Setting& setting : all_settings()) {
    if (settings.contains(setting.name)) setting.set(result.settings, settings[setting.name].get<std::string>());
  }
  for (const char* list : {"cells", "pending"}) {
    if (!json.contains(list)) continue;
    for (const Json& cell : json[list]) {
      result.cells.push_back(
          at_place(fmt::format("cell {}", result.cells.size() + 1), [&] { return read_cell(cell); }));
    }
  }
  for (const Json& finding : json.value("findings", Json::array())) {
    result.findings.push_back({finding.at("kind"), finding.at("text"), finding.value("fix", "")});
  }
  return result;
}

}  // namespace

std::string result_text(const Result& result) {
  // Every key is added before the cells are: an ordered object copies its values when it grows.
  Json json{{"format", result_format},    {"hostpace", HOSTPACE_VERSION},
            {"about", result.about},      {"machine", machine_json(result.machine)},
            {"settings", Json::object()}, {"complete", result.complete},
            {"cells", Json::array()},     {"pending", Json::array()},
            {"findings", Json::array()}};
  for (const Setting& setting : all_settings()) {
    if (const auto text = setting.text(result.settings)) json["settings"][setting.name] = *text;
  }
  for (const CellResult& cell : result.cells) {
    json[cell.pending() ? "pending" : "cells"].push_back(cell_json(cell));
  }
  for (const auto& [kind, text, fix] : result.findings) {
    json["findings"].push_back({{"kind", kind}, {"text", text}, {"fix", fix}});
  }
  return json_text(json);
}

Result parse_result(std::string_view text, const std::string& file) {
  const Json json = parse_json(text, file);
  if (!json.is_object() || !json.value("format", Json()).is_number_integer() || !json.contains("cells")) {
    throw InputError("{} is not a hostpace result; `hostpace run --json FILE` writes one", file);
  }
  if (json["format"] > result_format) {
    throw InputError("{} is in format {}, and this hostpace reads format {}; upgrade it", file, json["format"].dump(),
                     result_format);
  }
  try {
    return at_place(file, [&] { return read_result(json); });
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", file, error.what());
  }
}

Result load_result(const std::filesystem::path& path) { return parse_result(read_input(path, largest_result), path); }

}  // namespace hostpace
