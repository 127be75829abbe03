// Measuring the cells of a saved result.
#pragma once

#include "runner/trial.hpp"

namespace hostpace {

/// Readies a result to be continued; cells that failed are tried again. Throws an InputError if this is another
/// machine, whose trials must not be mixed with the old ones.
Result prepare_to_resume(const Bench& bench, Result saved);

/// The same cells and settings, with no figures, for this machine.
Result prepare_to_repeat(const Bench& bench, Result saved);

}  // namespace hostpace
