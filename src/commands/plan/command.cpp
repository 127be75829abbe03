#include "cli/command.hpp"

#include "cli/experiment_options.hpp"
#include "cli/machine_options.hpp"
#include "cli/outputs.hpp"
#include "commands/plan/request.hpp"
#include "experiment/file.hpp"
#include "model/workload.hpp"
#include "results/result_file.hpp"

namespace hostpace {
namespace {

class PlanCommand {
 public:
  explicit PlanCommand(CLI::App& command) : options_(command, ExperimentOptions::Files::several), outputs_(command) {
    const auto add_list = [&](const char* flag, std::vector<std::string>& list, const std::string& help) {
      return command.add_option(flag, list, help)
          ->type_name("LIST")
          ->allow_extra_args(false)
          ->delimiter(',')
          ->take_all();
    };
    add_list("--machine", machines_, machine_help() + ". Several are ranked")->type_name("FILE|NAME");
    add_list("--card", cards_, "Cards to put in each machine, such as 3090,4090; `compare --list` has them all");
    add_list("--cpu", cpus_, "CPUs to put in each, with their cores; `compare --list-cpus` has them all");
    command.add_option("--workload", workload_, "The workload of `compare` by which --card scales the kernels")
        ->type_name("NAME");
    command.add_option("--catalogue", catalogues_, "More cards and CPUs, as TOML")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command
        .add_option("--calibration", calibration_,
                    "Refit the host's constants to a result of `run`, and show predicted against measured")
        ->type_name("RESULT");
  }

  int run() {
    auto inputs = options_.inputs();
    append(inputs, machine_files(machines_));
    append(inputs, catalogues_);
    if (!calibration_.empty()) inputs.emplace_back(calibration_);
    outputs_.open(inputs);

    PlanRequest request{.jobs = jobs(),
                        .gpus_are_given = !options_.typed(axis_named("gpus")).empty(),
                        .parts = {.cards = cards_, .cpus = cpus_},
                        .catalogue = cards::load_catalogue(catalogues_)};
    std::ranges::transform(machines_, std::back_inserter(request.parts.machines), machine_named);
    if (!calibration_.empty()) request.calibration = load_result(calibration_);

    const PlanAnswer planned = answer(std::move(request));
    outputs_.write(result_answer(planned.result, plan_document(planned)));
    return exit_done;
  }

 private:
  [[nodiscard]] std::vector<PlanRequest::Job> jobs() const {
    std::vector<PlanRequest::Job> jobs;
    for (const std::string& name : options_.names())
      jobs.push_back({std::filesystem::path{name}.stem(), options_.with_flags(load_experiment(name))});
    if (jobs.empty() && (options_.given() || calibration_.empty())) jobs.push_back({"", options_.experiment()});
    if (workload_.empty()) return jobs;
    at_place("--workload", [&] { cards::workload_named(workload_); });
    for (PlanRequest::Job& job : jobs) override_axis(job.experiment, axis_named("workload"), workload_);
    return jobs;
  }

  ExperimentOptions options_;
  Outputs outputs_;
  std::vector<std::string> machines_;
  std::vector<std::string> cards_;
  std::vector<std::string> cpus_;
  std::string workload_;
  std::vector<std::filesystem::path> catalogues_;
  std::string calibration_;
};

const bool has_plan_command =
    register_command<PlanCommand>("plan", "What would happen, on any machine? Predicted, with no GPU.");

}  // namespace
}  // namespace hostpace
