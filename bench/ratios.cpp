#include "bench/ratios.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "findings/comparable.hpp"
#include "output/result_views.hpp"

namespace hostpace::bench {
namespace {

constexpr double clear_gain = 1.1;

double speed_of(const Contest& contest, const std::string& wait) { return contest.paces.at(wait).steps_per_s; }

struct Ratios {
  std::vector<double> over_spin, over_auto, over_best, cpu;

  void add(const Contest& contest, const std::string& wait) {
    const double speed = speed_of(contest, wait);
    over_spin.push_back(speed / speed_of(contest, "spin"));
    if (contest.paces.contains("auto")) over_auto.push_back(speed / speed_of(contest, "auto"));
    over_best.push_back(speed / speed_of(contest, best_built_in(contest)));
    cpu.push_back(contest.paces.at(wait).cpu_cores / contest.paces.at("spin").cpu_cores);
  }
};

std::string three_places(double ratio) { return fmt::format("{:.3f}", ratio); }

std::string shape_text(const Config& config) {
  std::string text = fmt::format("{}/{}/{} {}+{}", config.gpus, config.cores, config.load, to_text(config.kernel),
                                 to_text(config.host_work));
  const Config plain{.gpus = config.gpus,
                     .cores = config.cores,
                     .wait = config.wait,
                     .kernel = config.kernel,
                     .jitter = config.jitter > 0.1 ? 0 : config.jitter,
                     .host_work = config.host_work,
                     .load = config.load};
  return text + " " + describe(config, varying_axes(std::array{config, plain}));
}

std::string mean_text(const std::vector<double>& ratios) {
  return ratios.empty() ? "-" : three_places(geometric_mean(ratios));
}

Table situation_table(const std::vector<Contest>& contests, const std::vector<std::string>& ours) {
  Table table{.columns = {{"suite"}, {"gpus/cores/load kernel+host"}, {"best built-in"}, {"its steps/s", true}}};
  for (const std::string& wait : ours) {
    table.columns.insert(table.columns.end(), {{wait + " ÷ spin", true}, {"÷ best", true}, {"CPU ÷ spin's", true}});
  }
  table.columns.push_back({"source"});
  for (const Contest& contest : contests) {
    const std::string best = best_built_in(contest);
    std::vector row{contest.suite, shape_text(contest.config), best, rounded(speed_of(contest, best))};
    for (const std::string& wait : ours) {
      Ratios ratios;
      ratios.add(contest, wait);
      row.insert(row.end(), {mean_text(ratios.over_spin), mean_text(ratios.over_best), mean_text(ratios.cpu)});
    }
    row.push_back(name_of(contest.source));
    table.rows.push_back(row);
  }
  return table;
}

Table suite_table(const std::vector<Contest>& contests) {
  Table table{.columns = {{"suite"},
                          {"wait"},
                          {"÷ spin", true},
                          {"÷ auto", true},
                          {"÷ best", true},
                          {"worst ÷ best", true},
                          {"CPU ÷ spin's", true}}};
  std::map<std::string, std::map<std::string, Ratios>> suites;
  for (const Contest& contest : contests) {
    for (const auto& [wait, pace] : contest.paces) suites[contest.suite][wait].add(contest, wait);
  }
  for (const auto& [suite, waits] : suites) {
    for (const auto& [wait, ratios] : waits) {
      table.rows.push_back({suite, wait, mean_text(ratios.over_spin), mean_text(ratios.over_auto),
                            mean_text(ratios.over_best), three_places(std::ranges::min(ratios.over_best)),
                            mean_text(ratios.cpu)});
    }
    table.rows.emplace_back();
  }
  return table;
}

}  // namespace

std::string best_built_in(const Contest& contest) {
  std::string best = "spin";
  for (const char* wait : {"auto", "yield", "blocking", "blocking-event"}) {
    if (contest.paces.contains(wait) && speed_of(contest, wait) > speed_of(contest, best)) best = wait;
  }
  return best;
}

bool needs_more_rounds(std::span<const double> ratios, double precision) {
  return std::ranges::min(ratios) < clear_gain && estimate_mean(ratios).half_width() > precision;
}

std::string ratio_report(const std::vector<Contest>& contests, const std::vector<std::string>& ours) {
  return terminal_table(situation_table(contests, ours)) + "\n" + terminal_table(suite_table(contests));
}

std::string ratio_report(const Result& result) {
  std::vector<Contest> contests;
  for (const CellGroup& suite : by_sweep(result.cells)) {
    for (const CellGroup& group : Comparable{suite}.groups({&axis_named("wait")})) {
      Contest contest{group.front()->sweep, group.front()->config, group.front()->source};
      for (const CellResult* cell : group) {
        contest.paces[name_of(cell->config.wait)] = {(*cell)[Metric::steps_per_s].value,
                                                     (*cell)[Metric::cpu_cores].value};
      }
      if (contest.paces.contains("spin") && contest.paces.contains("adaptive")) contests.push_back(contest);
    }
  }
  return wrapped(machine_line(result.machine)) + "\n" + ratio_report(contests, {"adaptive"});
}

}  // namespace hostpace::bench
