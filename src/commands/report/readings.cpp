#include "commands/report/readings.hpp"

#include <set>

#include "job/preload.hpp"
#include "output/result_views.hpp"

namespace hostpace::review {
namespace {

using Kind = Reading::Kind;

/// Its axes, and its sweep too if an earlier sweep had the same cell.
std::string key_of(const CellResult& cell, std::set<Config>& seen) {
  std::string key = seen.insert(cell.config).second ? "" : cell.sweep + " again";
  for (const Axis& axis : axes()) key.append(1, '\n').append(axis.text(cell.config));
  return key;
}

std::map<std::string, std::string> facts_of(const Result& result) {
  const MachineRecord& machine = result.machine;
  auto facts = machine.details;
  facts["CPU"] = machine.cpu;
  facts["CPU count"] = std::to_string(machine.cpus);
  facts["CPU limit"] = machine.quota ? rounded(*machine.quota) : "none";
  facts["kernel release"] = machine.kernel;
  facts["GPU list"] = joined(machine.gpus, " + ");
  facts["list of unknown axes"] = joined(result.unknown_axes);
  facts["trial length"] = to_text(result.settings.time);
  facts["link under load"] = links_under_load(group_of(result.cells));
  return facts;
}

Readings readings_in(const Result& result) {
  Readings readings{.facts = facts_of(result), .withheld = private_words_of(result)};
  std::set<Config> seen;
  for (const auto& cells : by_sweep(result.cells)) {
    auto shown = varying_axes(cells);
    if (shown.empty()) shown = axes_set_in(cells.front()->config, {"gpus", "wait"});
    for (const CellResult* cell : cells) {
      const std::string key = key_of(*cell, seen);
      const std::string subject = (cell->sweep.empty() ? "" : "[" + cell->sweep + "] ") + describe(cell->config, shown);
      const auto add = [&](Metric metric, const char* unit, Kind kind) {
        readings.all.push_back({key, subject, unit, kind, cell->source,
                                cell->has(metric) ? std::optional{(*cell)[metric]} : std::nullopt,
                                cell->is_pooled && metric == Metric::steps_per_s ? 0 : cell->trials.size()});
      };
      add(Metric::steps_per_s, "steps/s", Kind::rate);
      add(Metric::cpu_cores, "CPU cores", Kind::cost);
    }
  }
  return readings;
}

// Cards are matched by their order, as bus ids differ between machines. The points of a sweep are too brief to judge.
Readings readings_in(const probe::ProbeResult& result) {
  Readings readings{.facts = {{"driver", result.driver}}};
  for (int number = 0; const probe::CardResult& card : result.cards) {
    const std::string name = fmt::format("card {}", number++);
    readings.facts[name] = card.name;
    readings.facts[name + " link"] = card.link ? to_text(*card.link) : "";
    readings.facts[name + " power limit"] = card.watts_limit ? rounded(*card.watts_limit) + " W" : "";
    for (const probe::Figure& figure : card.figures) {
      if (figure.at) continue;
      std::string subject = name + ", " + figure.name;
      for (int peer = 0; const probe::CardResult& other : result.cards) {
        if (!other.bus_id.empty() && subject.ends_with(other.bus_id))
          subject = fmt::format("{}card {}", subject.substr(0, subject.size() - other.bus_id.size()), peer);
        ++peer;
      }
      readings.all.push_back({subject, subject, figure.unit, figure.unit.ends_with("/s") ? Kind::rate : Kind::time,
                              Source::measured, figure.estimate});
    }
  }
  return readings;
}

/// Of a `try` in version 0.1.
Readings contest_readings(const Json& json) {
  Readings readings{.facts = {{"CPU list", json.at("cpus")}, {"load", json.at("load").dump()}}};
  readings.withheld.add(shell_line(json["command"]), "COMMAND");
  readings.facts["command"] = readings.withheld.stand_ins.begin()->first;
  for (const Json& wait : json["waits"]) {
    const std::string subject = "wait " + wait.at("wait").get<std::string>();
    const auto add = [&](const char* field, const char* unit, Kind kind) {
      readings.all.push_back({subject, subject, unit, kind, Source::measured,
                              wait.contains(field) ? std::optional{wait[field].get<Estimate>()} : std::nullopt,
                              wait.at("runs")});
    };
    if (json.contains("lower_figure_is_better")) {
      add("figure", "printed figure", json["lower_figure_is_better"].get<bool>() ? Kind::time : Kind::rate);
    } else {
      add("wall_s", "wall s", Kind::time);
    }
    add("cpu_s", "CPU s", Kind::cost);
  }
  return readings;
}

}  // namespace

Readings readings_of(const Saved& saved) {
  Readings readings = reading_json(saved.file, [&] {
    if (const auto* result = std::get_if<Result>(&saved.content)) return readings_in(*result);
    if (const auto* probed = std::get_if<probe::ProbeResult>(&saved.content)) return readings_in(*probed);
    if (saved.kind == FileKind::trial) return contest_readings(saved.json);
    throw InputError("the output of `hostpace {}` cannot be compared; give results of run, plan, advise, probe or try",
                     saved.command());
  });
  readings.file = saved.file;
  return readings;
}

}  // namespace hostpace::review
