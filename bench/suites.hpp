// The situations that waits are compared in.
#pragma once

#include <string>
#include <vector>

#include "experiment/experiment.hpp"

namespace hostpace::bench {

/// loaded, crowded and idle; wide, which the wait was not tuned on; and axes, one situation for each further axis.
const std::vector<std::string>& suite_names();

/// Each situation of a suite, as cells whose sweep is the suite. Shapes with more cores than the machine has are
/// halved, workers and load too, until they fit.
std::vector<Cell> suite_cells(const std::string& suite, int cpus);

}  // namespace hostpace::bench
