// Everything that can be known before measuring: what the machine offers, and which cells it cannot run.
#pragma once

#include "runner/trial.hpp"

namespace hostpace {

Capacity capacity_of(const Bench& bench);
MachineRecord record_machine(const Bench& bench);

/// The experiment's cells, labelled and without figures. Those that cannot give an honest figure here are marked
/// as refused. Throws an InputError for a request that is beyond the machine, or when every cell is refused.
Result prepare_result(const Bench& bench, const Experiment& experiment);

/// The same checks, on the cells of a result that is to be continued or run again.
void check_cells(const Bench& bench, std::vector<CellResult>& cells);

/// Readies a result to be continued; cells that failed are tried again. Throws an InputError if this is another
/// machine, whose trials must not be mixed with the old ones.
Result prepare_to_resume(const Bench& bench, Result saved);

/// The same cells and settings, with no figures, for this machine.
Result prepare_to_repeat(const Bench& bench, Result saved);

}  // namespace hostpace
