#include "commands/plan/plan.hpp"

#include <algorithm>

#include "findings/findings.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

// What "cards" and "cpus" stand for where no machine says.
constexpr int plain_gpus = 4;

MachineRecord record_of(std::span<const Build> builds, const HostCosts& costs) {
  constexpr std::size_t most_named = 4;
  const auto names = mapped(builds, &Build::name);
  const std::string subject = names.size() > most_named ? fmt::format("{} boxes", names.size()) : joined(names);
  MachineRecord record{
      .details = {{"backend", "predicted for " + subject},
                  {"scheduler", "EEVDF"},
                  {"tick", fmt::format("{:.3g} ms", costs.tick / 1000)},
                  {"wake-up latency", fmt::format("{:.0f} to {:.0f} us", costs.wake, costs.wake + costs.deep_wake)}}};
  if (builds.size() > 1) return record;
  const Build& only = builds.front();
  record.cpus = only.box.cpus.value_or(0);
  record.cpu = only.cpu != nullptr ? only.cpu->name : "";
  record.gpus.assign(only.box.routes.slots.size(), only.card != nullptr ? only.card->name : "GPU");
  return record;
}

/// What the model must take for granted about a box, where that bears on the cell.
void add_assumptions(const Config& config, const Box& box, std::vector<std::string>& assumed) {
  if (config.uses_links()) {
    append(assumed, box.routes.assumptions);
    if (box.routes.slots.empty() && !config.link)
      assumed.push_back(fmt::format("a {} link for each GPU", to_text(box.routes.plain_link)));
  }
  if (config.deals_load() && !config.pins_to_cores() && config.cores > 1) {
    assumed.emplace_back(
        "that the load is spread evenly and stays so; programs that roam can leave the job much more or less "
        "(--pin loose gives that range)");
  }
  if (!box.cpus) assumed.emplace_back("each core is a whole one, and the box has as many as you ask for");
  if (box.cpus && !box.whole_cores) assumed.emplace_back("that every CPU listed is a whole core");
  if (box.topology && box.routes.slots.empty()) assumed.emplace_back("GPUs that it does not have");
  if (!box.cpus && config.wait == WaitMode::automatic && config.gpus > config.cores)
    assumed.emplace_back("that auto spins, as it does unless GPUs outnumber all of a machine's CPUs");
}

/// Unset unless the CPU has efficiency cores, and the cell would be slower without them.
std::optional<std::string> assumed_of_slow_cores(const Scenario& scenario, const Build& build) {
  if (build.cpu == nullptr) return std::nullopt;
  const cards::Processor& cpu = *build.cpu;
  const int fast = cpu.fast_cores * build.sockets();
  const int threads = scenario.config.own_threads() + scenario.config.load;
  if (fast == 0 || cpu.fast_cores >= cpu.cores || std::min(threads, scenario.whole_cores()) <= fast ||
      scenario.on_whole_cores(fast).speed() * (1 + least_difference) >= scenario.speed())
    return std::nullopt;
  return fmt::format("that the {} efficiency cores of the {} are as quick as its {} fast ones, which overrates it here",
                     cpu.cores - cpu.fast_cores, cpu.name, cpu.fast_cores);
}

std::string sweep_name(const Plan& made, const Plan::Origin& origin) {
  std::vector parts{made.jobs.size() > 1 ? made.jobs[origin.job] : "",
                    made.builds.size() > 1 ? made.builds[origin.build].name : "", origin.asked.sweep};
  std::erase(parts, "");
  return joined(parts, ": ");
}

void add_cells(Plan& made, Carrier& carrier, std::size_t job, std::size_t build, std::vector<Cell> cells) {
  if (const std::size_t count = made.origins.size() + cells.size(); count > most_cells)
    throw InputError("that is {} cells or more, and the limit is {}; give fewer values", count, most_cells);
  std::shared_ptr<const Box> shared;
  for (Cell& asked : cells) {
    std::vector<std::string> assumed = made.builds[build].assumed;
    Config config = asked.config;
    Box box = carrier.carry(config, made.builds[build], assumed);
    add_assumptions(config, box, assumed);
    CellResult& cell = made.result.cells.emplace_back(predicted_cell(config, box, made.costs));
    if (cell.has_figures()) {
      const Scenario scenario{config, box, made.costs};
      cell.losses = predicted_losses(scenario);
      if (auto slow = assumed_of_slow_cores(scenario, made.builds[build])) assumed.push_back(std::move(*slow));
      for (const std::string& assumption : assumed) made.assumed[assumption].insert(build);
    }
    // Most cells have the box of the one before.
    if (!shared || box.kernel_stretch != shared->kernel_stretch || box.host_stretch != shared->host_stretch ||
        asked.config.card != made.origins.back().asked.config.card) {
      shared = std::make_shared<Box>(std::move(box));
    }
    cell.sweep = sweep_name(made, made.origins.emplace_back(Plan::Origin{job, build, std::move(asked), shared}));
  }
}

}  // namespace

std::vector<Cell> cells_on(Experiment experiment, const Box& box) {
  const int cards = box.routes.slots.empty() ? plain_gpus : static_cast<int>(box.routes.slots.size());
  const AxisValue all_or_enough = [cpus = box.cpus](Config& config, const Capacity&) {
    config.cores = cpus.value_or(config.ample_cores());
  };
  for (Sweep& sweep : experiment.sweeps) sweep.values.emplace("cores", std::vector{all_or_enough});
  return expand(experiment, {.cards = cards, .cpus = box.cpus.value_or(cards)});
}

Plan plan(std::span<const PlannedJob> jobs, std::vector<Build> builds, const cards::Catalogue& catalogue,
          const HostCosts& costs) {
  Plan made{.builds = std::move(builds), .costs = costs, .known_cpus = catalogue.cpus};
  std::ranges::transform(jobs, std::back_inserter(made.jobs), &PlannedJob::name);
  made.result = {.machine = record_of(made.builds, costs), .kind = FileKind::plan};
  Carrier carrier{made.builds, catalogue};
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    for (std::size_t build = 0; build < made.builds.size(); ++build)
      add_cells(made, carrier, job, build, jobs[job].cells(made.builds[build].box));
  }
  const auto& cells = made.result.cells;
  if (std::ranges::all_of(cells, &CellResult::refused))
    throw InputError("{}", cells.empty() ? "there are no cells to predict" : cells.front().error);
  // A box may have more slots than are filled.
  std::size_t most_gpus = 0;
  for (const CellResult& cell : made.result.cells) most_gpus = std::max<std::size_t>(most_gpus, cell.config.gpus);
  made.result.machine.gpus.resize(std::min(most_gpus, made.result.machine.gpus.size()));
  return made;
}

}  // namespace hostpace
