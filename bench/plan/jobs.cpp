// Steps that were saved from real jobs, against those jobs under other conditions.
#include <fmt/format.h>

#include <filesystem>

#include "bench/plan/commands.hpp"
#include "bench/plan/readings.hpp"
#include "commands/plan/plan.hpp"
#include "experiment/file.hpp"
#include "output/output_file.hpp"
#include "output/table.hpp"
#include "output/text.hpp"
#include "results/result_file.hpp"

namespace hostpace::bench {
namespace {

/// A job's saved step in one set of conditions, and what the job itself did there. A job's first is as it was saved.
struct JobReading {
  Cell step;
  std::string group;
  Slowdown slowdown;
  std::optional<double> gpu_busy;
};

void add_readings(std::vector<JobReading>& readings, std::filesystem::path file) {
  const std::vector<Reading> visits = load_readings(file);
  const Config saved = cells_on(load_experiment(file.replace_extension("toml")), {}).front().config;
  const auto first = std::ssize(readings);
  Visits baseline;
  const Reading* paired = nullptr;
  for (const Reading& visit : visits) {
    const std::string role = value_in(visit, "role", "");
    if (role == "baseline") baseline.add(visit);
    if (role == "paired") paired = &visit;
    if (!role.empty() && role != "saved") continue;
    Config step = saved;
    set_axes(step, visit);
    auto same = std::find_if(readings.begin() + first, readings.end(),
                             [&](const JobReading& reading) { return reading.step.config == step; });
    const std::string group = file.parent_path().filename();
    if (same == readings.end()) same = readings.insert(same, {.step = {file.stem(), step}, .group = group});
    if (paired != nullptr) {
      same->slowdown.add_pair(*std::exchange(paired, nullptr), visit);
    } else {
      same->slowdown.visits.add(visit);
    }
    if (visit.contains("gpu_busy")) same->gpu_busy = std::stod(visit.at("gpu_busy"));
  }
  // In the earlier runs, a job's conditions shared one baseline.
  for (JobReading& reading : std::span{readings}.subspan(first + 1)) {
    if (!reading.slowdown.is_paired) reading.slowdown.baseline = baseline;
  }
}

Result predicted_for(std::span<const JobReading> readings) {
  std::vector<Cell> cells;
  std::ranges::transform(readings, std::back_inserter(cells), &JobReading::step);
  const cards::Catalogue catalogue = cards::load_catalogue();
  const std::array jobs{PlannedJob{"", [&](const Box&) { return cells; }}};
  return plan(jobs, builds_of({}, catalogue), catalogue, {}).result;
}

struct JobErrors {
  std::vector<double> slowdown, noise, own_rate, busy;
};

std::string kind_of(const Config& step) {
  return step.pin == Pin::loose ? "with roaming load"
         : step.threads > 1     ? "with several threads"
         : step.loaders > 0     ? "with loaders"
                                : "with one thread";
}

std::vector<std::string> summary_row(const std::string& group, const JobErrors& errors) {
  const auto at = [](const std::vector<double>& sizes, double share) {
    return sizes.empty() ? "-" : fmt::format("{:.1f}", 100 * quantile(sizes, share));
  };
  return {group,
          std::to_string(errors.slowdown.size()),
          at(errors.slowdown, 0.5),
          at(errors.slowdown, 0.9),
          at(errors.slowdown, 1),
          at(errors.noise, 0.5),
          at(errors.noise, 0.9),
          at(errors.own_rate, 0.5),
          at(errors.own_rate, 1),
          at(errors.busy, 0.5),
          at(errors.busy, 1)};
}

class JobsCommand {
 public:
  explicit JobsCommand(CLI::App& command) {
    command.add_option("READINGS", readings_, "Files that `measure` wrote. Those of each folder are summed up apart")
        ->required();
    command.add_option("--json", json_, "Write the predicted cells, for `hostpace run --again`");
    command.add_option("--run", run_, "Judge that run, in place of the predictions");
  }

  [[nodiscard]] int run() const {
    std::vector<JobReading> readings;
    for (const std::string& file : readings_) add_readings(readings, file);
    const Result result = run_.empty() ? predicted_for(readings) : load_result(run_);
    if (!json_.empty()) OutputFile{json_}.write(result_text(result));

    Table rows{.columns = {{"job"},
                           {"conditions"},
                           {"visits", true},
                           {"its speed", true},
                           {"noise", true},
                           {"the step's", true},
                           {"error", true},
                           {"its cores", true},
                           {"the step's", true}}};
    const std::array shown{&axis_named("cores"), &axis_named("load"), &axis_named("pin"), &axis_named("link"),
                           &axis_named("wait")};
    std::map<std::string, JobErrors> groups;
    const auto cell_for = [&](const Cell& step) {
      return std::ranges::find_if(result.cells, [&](const CellResult& cell) {
        return cell.has_figures() && cell.sweep == step.sweep &&
               describe(cell.config, shown) == describe(step.config, shown);
      });
    };
    for (const auto& [step, group, slowdown, busy] : readings) {
      const Cell& saved = std::ranges::find(readings, step.sweep, [](auto& one) { return one.step.sweep; })->step;
      const bool as_saved = &saved == &step;
      const auto base = cell_for(saved);
      // A run that was stopped lacks some cells.
      if (base == result.cells.end() || cell_for(step) == result.cells.end()) continue;
      const CellResult& cell = *cell_for(step);
      const Visits& visits = slowdown.visits;
      const double real = slowdown.value();
      const double noise = slowdown.noise();
      const double ours = cell[Metric::steps_per_s].value / (as_saved ? 1 : (*base)[Metric::steps_per_s].value);
      const double busy_error = cell[Metric::gpu_busy].value - busy.value_or(0);
      std::vector<JobErrors*> tallies{&groups["all"], &groups[group]};
      if (!as_saved) tallies.push_back(&groups[kind_of(step.config)]);
      if (step.config.link) tallies.push_back(&groups["with an imitated link"]);
      for (JobErrors* errors : tallies) {
        (as_saved ? errors->own_rate : errors->slowdown).push_back(std::abs(ours / real - 1));
        if (!as_saved && visits.rates.size() > 1) errors->noise.push_back(noise);
        if (busy) errors->busy.push_back(std::abs(busy_error));
      }
      rows.rows.push_back({step.sweep, as_saved ? "as saved, in steps/s" : describe(step.config, shown),
                           std::to_string(visits.rates.size()), rounded(real), as_saved ? "" : percent(noise),
                           rounded(ours), fmt::format("{:+.1f}%", 100 * (ours / real - 1)),
                           rounded(visits.cpu_seconds / visits.seconds), rounded(cell[Metric::cpu_cores].value)});
      if (busy) {
        rows.rows.push_back({step.sweep, "as saved, GPU busy", "", percent(*busy), "",
                             percent(cell[Metric::gpu_busy].value), fmt::format("{:+.1f}", 100 * busy_error), "", ""});
      }
    }
    Table summary{.columns = {{"errors in %"},
                              {"conditions", true},
                              {"slowdown: median", true},
                              {"90th", true},
                              {"worst", true},
                              {"the job's noise: median", true},
                              {"90th", true},
                              {"own rate: median", true},
                              {"worst", true},
                              {"GPU busy: median", true},
                              {"worst", true}}};
    for (const auto& [group, errors] : groups) summary.rows.push_back(summary_row(group, errors));
    OutputFile{"-"}.write(terminal_table(rows) + "\n" + terminal_table(summary));
    return exit_done;
  }

 private:
  std::vector<std::string> readings_;
  std::string json_;
  std::string run_;
};

}  // namespace

void add_jobs_command(CLI::App& program) {
  add_command<JobsCommand>(program, "jobs", "Saved steps against the jobs that they were saved from");
}

}  // namespace hostpace::bench
