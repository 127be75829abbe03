// A machine from a file or a shipped name, in whichever of the three forms it comes.
#pragma once

#include <filesystem>
#include <string>

#include "topology/topology.hpp"

namespace hostpace {

/// hwloc XML, `nvidia-smi topo -m` or a TOML description. Throws an InputError that names `file`.
Topology parse_topology(const std::string& text, const std::string& file);

std::filesystem::path topology_path(const std::string& name);
Topology load_topology(const std::string& name);

}  // namespace hostpace
