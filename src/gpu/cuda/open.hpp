// Opening the CUDA back end. This header needs no CUDA.
#pragma once

#include <stdexcept>

#include "gpu/backend.hpp"

namespace hostpace {

/// There is no driver or no visible card. A card that is there and fails is another matter, and another exception.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::unique_ptr<Backend> open_cuda_backend();

}  // namespace hostpace
