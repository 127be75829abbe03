#pragma once

#include "gpu/backend.hpp"
#include "topology/topology.hpp"

namespace hostpace {

/// As many cards as there are workers, each on its own link. `reason` says why they are emulated.
std::unique_ptr<Backend> open_emulated_backend(std::string reason);

/// The cards of a described machine, on its links. Throws an InputError if it has none.
std::unique_ptr<Backend> open_emulated_backend(const Topology& machine);

}  // namespace hostpace
