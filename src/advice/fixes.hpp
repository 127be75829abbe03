#pragma once

#include <string>

#include "experiment/config.hpp"

namespace hostpace {

/// The CUDA C++ that gives a program this wait.
std::string code_for(WaitMode wait);

}  // namespace hostpace
