// Fits the constants that the planner ships with.
#include <fmt/format.h>

#include "bench/plan/commands.hpp"
#include "bench/plan/readings.hpp"
#include "commands/plan/check.hpp"
#include "input/error.hpp"
#include "output/output_file.hpp"
#include "results/result_file.hpp"

namespace hostpace::bench {
namespace {

/// Round guesses to start from, so that the fit owes nothing to the constants that are shipped.
HostCosts first_guess() {
  HostCosts costs;
  for (const HostConstant& constant : host_constants().subspan(1)) costs.*constant.member = constant.first_guess;
  return costs;
}

std::vector<CellResult> load_trials(const std::string& path) {
  std::vector<CellResult> cells;
  for (const Reading& reading : load_readings(path)) {
    CellResult& cell = cells.emplace_back(CellResult{.source = parse_name<Source>("source", reading.at("source"))});
    set_axes(cell.config, reading);
    cell.config.pin = reading.at("pinned") == "yes" ? Pin::stacked : Pin::loose;
    for (const Metric metric : {Metric::gpu_busy, Metric::steps_per_s, Metric::cpu_cores})
      cell.estimates[metric] = {std::stod(reading.at(name_of(metric)))};
  }
  return cells;
}

class FitCommand {
 public:
  explicit FitCommand(CLI::App& command) {
    command.add_option("READINGS", readings_, "A CSV table of the prototype's trials, which is fitted first")
        ->required();
    command.add_option("RESULTS", results_, "Results of `hostpace run`, which then refine that fit")->required();
    command.add_option("--earlier", earlier_, "More, from an earlier adaptive wait, whose cells are left out");
  }

  [[nodiscard]] int run() const {
    const std::vector<CellResult> readings = load_trials(readings_);
    std::vector<CellResult> runs;
    const auto add = [&](const std::vector<std::string>& files) {
      for (const std::string& file : files) std::ranges::move(load_result(file).cells, std::back_inserter(runs));
    };
    add(earlier_);
    std::erase_if(runs, [](const CellResult& cell) { return cell.config.wait == WaitMode::adaptive; });
    add(results_);
    const auto cells = comparable_cells(runs, {});
    if (cells.empty()) throw InputError("no cell of these results can be fitted");
    const HostCosts rough = calibrate(comparable_cells(readings, {}), {}, first_guess(), Hosts::several);
    const HostCosts fitted = calibrate(cells, {}, rough, Hosts::several);

    Table table{.columns = {{"constant"}, {"shipped", true}, {"fitted", true}, {"meaning"}}};
    for (const HostConstant& constant : host_constants()) {
      table.rows.push_back({std::string{constant.name}, constant_text(constant, {}), constant_text(constant, fitted),
                            std::string{constant.meaning}});
    }
    OutputFile{"-"}.write(terminal_table(table) + "\n" + errors_text(cells, fitted));
    return exit_done;
  }

 private:
  std::string readings_;
  std::vector<std::string> results_;
  std::vector<std::string> earlier_;
};

}  // namespace

void add_fit_command(CLI::App& program) { add_command<FitCommand>(program, "fit", "Fit the host's constants"); }

}  // namespace hostpace::bench
