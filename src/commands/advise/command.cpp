#include "cli/command.hpp"

#include "cli/consent.hpp"
#include "cli/experiment_options.hpp"
#include "cli/job_options.hpp"
#include "cli/measuring.hpp"
#include "cli/outputs.hpp"
#include "commands/advise/evidence.hpp"
#include "commands/advise/job.hpp"
#include "commands/advise/survey.hpp"
#include "findings/comparable.hpp"
#include "gpu/burn.hpp"
#include "input/error.hpp"
#include "output/result_views.hpp"
#include "runner/preflight.hpp"

namespace hostpace {
namespace {

constexpr Duration advice_window = 100ms;
constexpr Duration advice_time_limit = 20s;
// Shares of the limit: no trial starts after the first, and one that is still running at the second is abandoned.
constexpr double last_start = 0.85;
constexpr double last_moment = 0.93;

class AdviseCommand {
 public:
  explicit AdviseCommand(CLI::App& command)
      : options_(command),
        job_(command, add_command_argument(command, false)),
        settings_(command),
        outputs_(command, {"save"}),
        consent_(command) {
    command.get_option("--save")->description("Write the job's step here, as an experiment file")->needs("COMMAND");
    command.get_option("EXPERIMENT")->description("Your step, as saved by `wrap --save` or `watch --save`");
    command.get_option("--time")->description("Length of one trial (100ms), stretched to fit long steps");
    command.get_option("--time-limit")->description("Answer within this long (20s)");
    for (const Axis& axis : axes()) {
      if (axis.is_record) continue;
      CLI::Option* option = command.get_option("--" + axis.name)->group("Your step (one value each)");
      if (axis.name != "wait" && axis.takes_list) option->type_name("VALUE");
    }
  }

  int run() { return job_.given() ? run_on_job() : run_on_step(); }

 private:
  int run_on_job() {
    if (options_.given()) {
      throw InputError(
          "a job brings its own step: put -- before its command, and give no experiment or axis. To give it "
          "other conditions, use `hostpace try`");
    }
    Settings settings{.time = job_window};
    settings_.apply(settings);
    if (settings.backend == BackendKind::emulated) throw InputError("--backend: a real job cannot be emulated");
    outputs_.open();
    return advise_on_job(job_.start(outputs_), job_.stop(), settings, !outputs_.path_given("save").empty(),
                         [&](Answer answer) { outputs_.write(std::move(answer)); });
  }

  int run_on_step() {
    const Host host;
    Experiment experiment = with_typical_step(options_.experiment(), static_cast<int>(host.cpus().size()));
    if (experiment.settings.time == Settings{}.time) experiment.settings.time = advice_window;
    settings_.apply(experiment.settings);
    const Duration limit = experiment.settings.time_limit.value_or(advice_time_limit);
    // Before CUDA is started, which takes seconds.
    const auto cells = expand(experiment, {});
    only_step(cells);
    outputs_.open(options_.inputs());
    consent_.require(cells);
    const auto start = Clock::now();

    const auto backend = open_backend(experiment.settings.backend);
    bool out_of_time = false;
    const Bench bench{host, *backend, [&] { return out_of_time = Clock::now() - start > limit * last_moment; }};
    const Surroundings seen = inspect({}, host.allowed(), backend->cards());
    Result result = prepare_survey(bench, seen, experiment, limit * last_start - (Clock::now() - start));

    measure_with_progress(bench, result);
    if (std::ranges::all_of(result.cells, [](const CellResult& cell) { return cell.pending() || cell.refused; }))
      throw std::runtime_error(out_of_time ? "no trial finished within the time limit; give a longer --time-limit"
                                           : "stopped before any trial had finished; no file was changed");
    if (out_of_time) result.complete = std::ranges::none_of(result.cells, &CellResult::pending);
    result.findings = advice_on(result, seen);

    result.kind = FileKind::advise;
    Document document = result_document(result);
    // On a terminal, the findings stand without the tables.
    for (Section& section : document.sections) section.detail = true;
    outputs_.write(result_answer(result, std::move(document)));
    return exit_status_of(result);
  }

  [[nodiscard]] Result prepare_survey(const Bench& bench, const Surroundings& seen, const Experiment& experiment,
                                      Seconds available) const {
    Result result = prepare_result(bench, experiment);
    if (competes_for_card(result.cells.front())) {
      throw InputError(
          "copies or workloads would compete for a card, which says nothing about several GPUs; give --gpus {}",
          seen.cards.size());
    }
    const Step step = only_step(expand(experiment, capacity_of(bench)));
    const std::string line = describe(step.config, axes_set_in(step.config, {"gpus", "cores"}));
    result.about = options_.given() ? fmt::format("Your step: {}.", line)
                                    : fmt::format("A typical step: {}. For your own job: hostpace -- COMMAND", line);
    result.cells = survey_cells(step, seen, result.settings.time, available);
    result.settings.time_limit = std::chrono::floor<std::chrono::milliseconds>(available);
    check_cells(bench, result.cells);
    return result;
  }

  ExperimentOptions options_;
  JobOptions job_;
  SettingOptions settings_;
  Outputs outputs_;
  Consent consent_;
};

const bool has_advise_command = register_command<AdviseCommand>(
    "advise", "Why do my job's GPUs idle, or what should I do on this machine? The usual command.");

}  // namespace
}  // namespace hostpace
