#pragma once

#include "gpu/backend.hpp"

namespace hostpace {

/// As many cards as there are workers, each on its own link. `reason` says why they are emulated.
std::unique_ptr<Backend> open_emulated_backend(std::string reason);

}  // namespace hostpace
