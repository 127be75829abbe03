#include "cli/command.hpp"

#include "cli/consent.hpp"
#include "cli/experiment_options.hpp"
#include "cli/machine_options.hpp"
#include "cli/measuring.hpp"
#include "cli/outputs.hpp"
#include "findings/findings.hpp"
#include "gpu/backend.hpp"
#include "input/error.hpp"
#include "input/secrets.hpp"
#include "output/result_views.hpp"
#include "output/text.hpp"
#include "output/topology_views.hpp"
#include "results/result_file.hpp"
#include "runner/preflight.hpp"
#include "runner/schedule.hpp"

namespace hostpace {
namespace {

class RunCommand {
 public:
  explicit RunCommand(CLI::App& command) : options_(command), settings_(command), outputs_(command), consent_(command) {
    command.add_option("--machine", machine_, "Emulate GPUs on the links of this machine: " + machine_help())
        ->type_name("FILE|NAME");
    command.get_option("--load-command")->take_all();
    command.add_flag("--dry-run", dry_run_, "Show the cells and the time that they would take, and stop");
    auto* resume = command.add_option("--resume", resume_, "Continue an interrupted result, and save it in place");
    auto* again = command.add_option("--again", again_, "Measure the cells of a result anew, on this machine");
    resume->type_name("RESULT")->excludes(again->type_name("RESULT"));
  }

  int run() {
    std::optional<Result> saved = load_saved();
    Experiment experiment = options_.experiment(options_.given() ? Experiment{} : quick_experiment());
    settings_.apply(experiment.settings);
    // Checks the cells that do not depend on the machine before CUDA is started, which takes seconds.
    const auto cells = expand(experiment, {});
    auto inputs = again_.empty() ? options_.inputs() : std::vector<std::filesystem::path>{again_};
    if (!machine_.empty()) append(inputs, machine_files({&machine_, 1}));
    if (!resume_.empty()) outputs_.resume(inputs.emplace_back(resume_), saved && saved->went_well());
    outputs_.open(inputs);
    if (!dry_run_) saved ? consent_.require(saved->cells) : consent_.require(cells);

    const Host host;
    const auto described = machine_.empty() ? std::nullopt : std::optional{machine_named(machine_)};
    const auto backend = backend_for(saved ? saved->settings.backend : experiment.settings.backend, described);
    const Bench bench{host, *backend};
    Result result = !saved           ? prepare_result(bench, experiment)
                    : again_.empty() ? at_place(resume_, [&] { return prepare_to_resume(bench, std::move(*saved)); })
                                     : prepare_to_repeat(bench, std::move(*saved));
    if (described) result.machine.topologies = {topology_record(*described)};
    if (dry_run_) return show_cells(result);

    measure_with_progress(bench, result, [&] { outputs_.checkpoint(result); });
    if (std::ranges::none_of(result.cells, [](const CellResult& cell) { return !cell.pending() && !cell.refused; })) {
      throw std::runtime_error("stopped before any trial had finished; no file was changed");
    }
    if (const auto options = outputs_.resume_options(); !result.complete && !options.empty()) {
      std::ranges::find(result.findings, "incomplete", &Finding::kind)->fix =
          "hostpace run " + options + (machine_.empty() ? "" : " --machine " + shell_word(machine_));
    }
    outputs_.write(result_answer(result));
    return exit_status_of(result);
  }

 private:
  static std::unique_ptr<Backend> backend_for(BackendKind kind, const std::optional<Topology>& described) {
    if (!described) return open_backend(kind);
    if (kind == BackendKind::cuda)
      throw InputError("--machine gives the links of emulated GPUs; add --backend emulated");
    return open_emulated_backend(*described);
  }

  [[nodiscard]] std::optional<Result> load_saved() const {
    const Axis& load_command = axis_named("load-command");
    if (resume_.empty() && again_.empty()) {
      if (options_.typed(load_command).size() > 1)
        throw InputError("--load-command: give one, or put each in a sweep of an experiment file");
      return std::nullopt;
    }
    if (options_.given(&load_command))
      throw InputError("a saved result fixes the cells; leave out the experiment and the axes");
    Result saved = load_result(again_.empty() ? resume_ : again_);
    saved.kind = FileKind::run;
    for (const std::string& command : options_.typed(load_command)) restore_secrets(saved, command);
    if (std::ranges::any_of(saved.cells, [](const CellResult& cell) { return cell.config.is_real_job(); }))
      throw InputError("these cells are of a real job, which a result does not hold; use `hostpace try -- COMMAND`");
    const Settings recorded = saved.settings;
    settings_.apply(saved.settings);
    if (again_.empty() && (saved.settings.backend != recorded.backend || saved.settings.time != recorded.time)) {
      throw InputError("--resume keeps the result's --backend and --time; use --again to change them");
    }
    return saved;
  }

  static void restore_secrets(Result& saved, const std::string& command) {
    const std::string shown = without_secrets(command);
    const auto has_it = [&](const CellResult& cell) { return without_secrets(cell.config.load_command) == shown; };
    if (std::ranges::none_of(saved.cells, has_it)) {
      throw InputError("--load-command: a saved result fixes the cells, and none has {}; only a secret may differ",
                       spelt_out(shown));
    }
    for (CellResult& cell : saved.cells) {
      if (has_it(cell)) cell.config.load_command = command;
    }
  }

  static int show_cells(Result result) {
    const auto [least, most] = time_left(result);
    const auto refused = std::ranges::count_if(result.cells, &CellResult::refused);
    result.complete = true;
    OutputFile{"-"}.write(fmt::format("{}\n{} to run, in about {}{}.\n{}", cells_for_terminal(result),
                                      counted(std::ssize(result.cells) - refused, "cell"), rounded(least),
                                      most > least ? ", or up to " + rounded(most) + " if they are noisy" : "",
                                      findings_for_terminal(caveats_of(result))));
    return exit_done;
  }

  ExperimentOptions options_;
  SettingOptions settings_;
  Outputs outputs_;
  Consent consent_;
  bool dry_run_ = false;
  std::string machine_;
  std::string resume_;
  std::string again_;
};

const bool has_run_command = register_command<RunCommand>("run", "What happens when these things vary?");

}  // namespace
}  // namespace hostpace
