// Runs the suites under every wait, interleaved, and prints the ratios.
#include "bench/commands.hpp"
#include "bench/ratios.hpp"
#include "bench/suites.hpp"
#include "cli/experiment_options.hpp"
#include "cli/measuring.hpp"
#include "cli/outputs.hpp"
#include "findings/findings.hpp"
#include "output/text.hpp"
#include "results/result_file.hpp"
#include "runner/preflight.hpp"

namespace hostpace::bench {
namespace {

class WaitsCommand {
 public:
  explicit WaitsCommand(CLI::App& command) : settings_(command), outputs_(command) {
    command.add_option("--suite", suites_, "Which suites")
        ->delimiter(',')
        ->check(CLI::IsMember(suite_names()))
        ->capture_default_str();
    command.add_option("--wait", waits_, "Which waits; ratios need spin and adaptive")->capture_default_str();
    command.add_option("--from", saved_, "Print the ratios of a saved result, and measure nothing");
  }

  int run() {
    outputs_.open();
    Result result = saved_.empty() ? measured() : load_result(saved_);
    Answer answer = result_answer(result);
    answer.others["text"] = ratio_report(result) + findings_for_terminal(caveats_of(result));
    outputs_.write(std::move(answer));
    return exit_status_of(result);
  }

 private:
  [[nodiscard]] Result measured() {
    Result result{.settings = {.repeats = 3}};
    settings_.apply(result.settings);
    const Host host;
    const auto backend = open_backend(result.settings.backend);
    const Bench bench{host, *backend};
    const auto waits = axis_named("wait").parse_list(waits_);
    for (const std::string& suite : suites_) {
      for (const auto& [sweep, config] : suite_cells(suite, capacity_of(bench).cpus)) {
        for (const AxisValue& wait : waits)
          wait(result.cells.emplace_back(CellResult{.sweep = sweep, .config = config}).config, {});
      }
    }
    result = prepare_to_repeat(bench, std::move(result));
    measure_with_progress(bench, result, [&] { outputs_.checkpoint(result); });
    return result;
  }

  SettingOptions settings_;
  Outputs outputs_;
  std::vector<std::string> suites_{"loaded", "crowded", "idle"};
  std::string waits_ = "auto,spin,yield,blocking,adaptive,spin-yield-block,shortest-of-20,sleep-poll";
  std::string saved_;
};

}  // namespace

void add_waits_command(CLI::App& program) {
  add_command<WaitsCommand>(program, "waits", "The adaptive wait against CUDA's own and three rivals");
}

}  // namespace hostpace::bench
