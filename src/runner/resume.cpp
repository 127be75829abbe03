// Measuring the cells of a saved result.
#include "input/error.hpp"
#include "runner/preflight.hpp"
#include "topology/routes.hpp"

namespace hostpace {
namespace {

std::string imitated_machine(const MachineRecord& machine) { return value_in(machine.details, imitated_links); }

}  // namespace

Result prepare_to_resume(const Bench& bench, Result saved) {
  const MachineRecord here = record_machine(bench);
  const auto identity = [](const MachineRecord& machine) {
    return std::tie(machine.cpu, machine.kernel, machine.cpus, machine.quota, machine.gpus);
  };
  if (identity(here) != identity(saved.machine)) {
    throw InputError(
        "it was measured with other CPUs, GPUs, limits or kernel, and trials must not be mixed; use --again");
  }
  if (imitated_machine(here) != imitated_machine(saved.machine)) {
    throw InputError(
        "it was run with {}, and trials must not be mixed; do the same, or use --again",
        imitated_machine(saved.machine).empty() ? "no --machine" : "--machine " + imitated_machine(saved.machine));
  }
  for (CellResult& cell : saved.cells) {
    if (!cell.error.empty()) cell.trials.clear();
  }
  check_cells(bench, saved.cells);
  saved.complete = false;
  return saved;
}

Result prepare_to_repeat(const Bench& bench, Result saved) {
  for (CellResult& cell : saved.cells) cell = {.sweep = cell.sweep, .config = cell.config};
  check_cells(bench, saved.cells);
  saved.machine = record_machine(bench);
  saved.settings.backend = bench.backend.kind();
  saved.complete = false;
  return saved;
}

}  // namespace hostpace
