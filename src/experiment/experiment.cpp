#include "experiment/experiment.hpp"

#include <algorithm>
#include <set>

#include "input/error.hpp"

namespace hostpace {
namespace {

// A step must be short enough for a trial to hold several.
constexpr Duration longest_step = 10min;

AxisValues with_defaults(AxisValues values) {
  const auto fall_back = [&](const char* name, const char* list) {
    values.emplace(name, axis_named(name).parse_list(list));
  };
  fall_back("gpus", "cards");
  fall_back("wait", "auto,spin,yield,blocking,adaptive");
  fall_back("kernel", "50us,1ms");
  const AxisValue core_each = [](Config& config, const Capacity& capacity) {
    config.cores = std::min(config.ample_cores(), capacity.cpus);
  };
  values.emplace("cores", std::vector{core_each});
  // Pinned, all of a GPU's threads would share one core.
  const AxisValue threads_roam = [](Config& config, const Capacity&) {
    if (config.threads > 1 || config.backward_passes > 0) config.pin = Pin::none;
  };
  if (values.contains("threads") || values.contains("backward-passes"))
    values.emplace("pin", std::vector{threads_roam});
  return values;
}

// As when thirds are typed as 0.33.
constexpr double share_tolerance = 0.015;

void check_together(const Config& config) {
  if (config.load > 0 && !config.load_command.empty()) {
    throw InputError("--load-command takes the place of load threads; leave out --load, or give it 0");
  }
  if (std::max(config.kernel, config.other_kernel) * config.depth > longest_step) {
    throw InputError("{} kernels of {} make a step longer than {}; lower --depth or --kernel", config.depth,
                     to_text(std::max(config.kernel, config.other_kernel)), to_text(longest_step));
  }
  const Duration launch_work = config.slowed(config.launch_work);
  if (launch_work * config.depth > longest_step && !config.graphs) {
    throw InputError("{} launches with {} of work each make a step longer than {}; lower --depth or --launch-work",
                     config.depth, to_text(launch_work), to_text(longest_step));
  }
  if (config.gpus * config.loaders > most_loaders_in_all) {
    throw InputError("{} for each of {} are more than the limit of {} in all", counted(config.loaders, "loader"),
                     counted(config.gpus, "GPU"), most_loaders_in_all);
  }
  if (config.gpus * config.threads > most_workers) {
    throw InputError("{} for each of {} are more than the limit of {} in all", counted(config.threads, "thread"),
                     counted(config.gpus, "GPU"), most_workers);
  }
  for (const auto& [clashes, with] : {std::pair{config.has_exchanges(), "--all-reduce"},
                                      {config.in_lockstep(), "--lockstep on"},
                                      {config.gpus_per_thread() > 1, "--driver single"},
                                      {config.waits == 0, "--waits 0"},
                                      {config.backward_passes > 0, "--backward-passes"},
                                      {traits_of(config.wait).rival, "a rival wait"}}) {
    if (config.threads > 1 && clashes)
      throw InputError("several --threads for a GPU cannot go with {}; leave that out, or give --threads 1", with);
  }
  const auto shares = std::ssize(config.wait_shares);
  const bool are_whole = std::abs(sum_of(config.wait_shares, std::identity{}) - 1) < share_tolerance;
  if (shares > 0 && (shares > config.waits || (shares == config.waits && !are_whole))) {
    throw InputError(
        "--wait-shares {} does not fit {}; give fewer shares than waits, as many that add up to 1, or even",
        axis_named("wait-shares").text(config), counted(config.waits, "wait"));
  }
  if (2 * config.backward_passes > config.depth) {
    throw InputError("each of {} --backward-passes needs two kernels, and a step has {}; raise --depth, or give fewer",
                     config.backward_passes, config.depth);
  }
  if (config.waits > config.depth) {
    throw InputError("{} need a kernel each, and a step has {}; raise --depth, or lower --waits",
                     counted(config.waits, "wait"), config.depth);
  }
}

/// An axis that can act in no cell would seem to make no difference.
void check_effective(const AxisValues& values, std::span<const Config> configs) {
  const auto require = [&](const char* axis, std::string_view needed, auto acts) {
    const auto given = values.find(axis);
    if (given != values.end() && given->second.size() > 1 && std::ranges::none_of(configs, acts))
      throw InputError("--{} changes nothing without {}", axis, needed);
  };
  require("link", "--upload, --download or --all-reduce", &Config::may_use_links);
  require("overlap", "--upload, --download or --all-reduce", &Config::uses_links);
  require("all-reduce", "two GPUs or more", &Config::has_exchanges);
  require("exchanges", "--all-reduce and two GPUs or more", &Config::has_exchanges);
  require("loaders", "--loader-work or --loader-wait",
          [](const Config& config) { return config.loader_work + config.loader_wait > Duration{}; });
  for (const char* axis : {"thread-wait", "interlock"})
    require(axis, "two --threads or more", [](const Config& config) { return config.threads > 1; });
  require("lock-slowdown", "two --threads or more, or --backward-passes",
          [](const Config& config) { return config.threads > 1 || config.has_second_thread(); });
  require("backward-passes", "--graphs off", [](const Config& config) { return !config.graphs; });
  require("cold-slowdown", "load or another worker on a worker's core", &Config::neighbours);
  require("host-memory", "--upload or --download", &Config::has_copies);
  require("load-priority", "--load or --load-command", &Config::has_load);
  require("load-kind", "--load", &Config::load);
  require("phase", "--other-kernel", [](const Config& config) { return config.other_kernel > Duration{}; });
}

std::vector<Config> product(const AxisValues& values, const Capacity& capacity) {
  std::vector<Config> configs(1);
  for (const Axis& axis : axes()) {
    const auto given = values.find(axis.name);
    if (given == values.end()) continue;
    std::vector<Config> grown;
    for (const Config& config : configs) {
      for (const AxisValue& value : given->second) value(grown.emplace_back(config), capacity);
    }
    configs = std::move(grown);
  }
  return configs;
}

}  // namespace

Experiment quick_experiment() {
  Experiment experiment;
  experiment.settings.time = 120ms;
  experiment.settings.time_limit = 17s;
  override_axis(experiment, axis_named("load"), "0,cores");
  override_axis(experiment, axis_named("jitter"), "0.1");
  return experiment;
}

void override_axis(Experiment& experiment, const Axis& axis, std::string_view list) {
  const auto values = axis.parse_list(list);
  for (Sweep& sweep : experiment.sweeps) sweep.values[axis.name] = values;
}

std::vector<Cell> expand(const Experiment& experiment, const Capacity& capacity) {
  std::vector<Cell> cells;
  double asked = 0;
  for (const Sweep& sweep : experiment.sweeps) {
    const AxisValues values = with_defaults(sweep.values);
    double count = 1;
    for (const auto& [name, list] : values) count *= static_cast<double>(list.size());
    asked += count;
    if (asked > most_cells) {
      throw InputError("that is {:.0f} cells or more, and the limit is {}; give fewer values", asked, most_cells);
    }
    std::set<Config> seen;
    auto configs = product(values, capacity);
    check_effective(values, configs);
    for (Config& config : configs) {
      check_together(config);
      if (seen.insert(config).second) cells.push_back({sweep.name, std::move(config)});
    }
  }
  return cells;
}

}  // namespace hostpace
