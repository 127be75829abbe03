#pragma once

#include "topology/smi_matrix.hpp"

namespace hostpace {

/// The least tree that explains a matrix's labels. A matrix gives no rates, bus ids or counts of cores.
Topology tree_of_matrix(SmiMatrix matrix);

}  // namespace hostpace
