#include "cli/command.hpp"

#include "cli/experiment_options.hpp"
#include "cli/job_options.hpp"
#include "commands/try/sweep.hpp"

namespace hostpace {
namespace {

constexpr int largest_pool = 4096;

class TryCommand {
 public:
  explicit TryCommand(CLI::App& command)
      : job_(command, add_command_argument(command)), settings_(command, {"backend"}), outputs_(command, {"save"}) {
    command.get_option("--save")->description("Write the job's step here, as an experiment file");
    for (const char* name : job_axes) {
      const Axis& axis = axis_named(name);
      add_parsed_option(command, "--" + axis.name, axis.takes_list ? "LIST" : "TEXT", axis.help,
                        [this, &axis](const std::string& list) { sweep_.values[axis.name] = values_of(axis, list); })
          ->group("Axes (lists are comma-separated; cells are their product)");
    }
    command.get_option("--cores")->description("CPUs that the job and the load may use");
    command.get_option("--wait")->description(
        "How the job waits: auto (as it does itself), spin, yield, blocking, blocking-event, adaptive");
    command.get_option("--time")->description(
        "Length of every trial (250ms, and then 100ms); twice that on shared cores");
    command.get_option("--repeats")->description("Trials of each cell; by default, as many brief ones as are needed");
    add_parsed_option(command, "--pool", "LIST", "Sizes for OMP_NUM_THREADS and its like; 0 for the job's own",
                      [this](const std::string& list) {
                        for (const std::string& size : split(list, ','))
                          sweep_.pools.push_back(static_cast<int>(parse_count(size, 0, largest_pool)));
                      });
    command.add_flag("--restart", sweep_.restart, "Make each trial a whole run of the job");
    auto* figure = add_parsed_option(command, "--figure", "REGEX",
                                     "Compare a number that each whole run prints: '([0-9.]+) tokens/s'",
                                     [this](const std::string& pattern) { sweep_.figure.emplace(pattern); });
    command.add_flag("--lower", sweep_.lower_is_better, "A lower figure is better")->needs(figure);
  }

  int run() {
    sweep_.settings.time = job_window;
    settings_.apply(sweep_.settings);
    if (sweep_.settings.repeats == 1) throw InputError("--repeats: one trial gives no comparison; give 2 or more");
    sweep_.start = job_.start(outputs_);
    sweep_.stop = job_.stop();
    sweep_.saves_step = !outputs_.path_given("save").empty();
    outputs_.open();
    return try_job(sweep_, [&](Answer answer) { outputs_.write(std::move(answer)); });
  }

 private:
  /// `off` is what `wrap` calls a program's own wait.
  static std::vector<AxisValue> values_of(const Axis& axis, const std::string& list) {
    if (axis.name != "wait") return axis.parse_list(list);
    return mapped(split(list, ','), [&](const std::string& name) { return axis.parse(name == "off" ? "auto" : name); });
  }

  JobOptions job_;
  SettingOptions settings_;
  Outputs outputs_;
  JobSweep sweep_;
};

const bool has_try_command =
    register_command<TryCommand>("try", "How does my job run with other cores, load, links and waits?");

}  // namespace
}  // namespace hostpace
