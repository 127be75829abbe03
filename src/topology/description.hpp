// A short TOML description of a box, which need not exist. docs/topology.md gives the keys.
#pragma once

#include <string>
#include <string_view>

#include "topology/topology.hpp"

namespace hostpace {

Topology parse_description(std::string_view text, const std::string& file);

}  // namespace hostpace
