#pragma once

#include "cli/reference/outline.hpp"

namespace hostpace {

/// In roff, for man(1).
std::string manual_page(const Outline& program);

}  // namespace hostpace
