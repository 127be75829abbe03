// A machine from a file or a shipped name, in whichever form it comes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "topology/topology.hpp"

namespace hostpace {

/// hwloc's or NCCL's XML, a paste of reports, or a TOML description. Throws an InputError that names `file`.
Topology parse_topology(const std::string& text, const std::string& file);

std::filesystem::path topology_path(const std::string& name);
Topology load_topology(const std::string& name);

/// A short TOML description of a box, which need not exist. docs/topology.md gives the keys.
Topology parse_description(std::string_view text, const std::string& file);

/// One machine from a paste that may hold several reports of it, with prose around them.
/// Throws an InputError that says what the text is, and which command to run instead.
Topology parse_paste(std::string_view text);

}  // namespace hostpace
