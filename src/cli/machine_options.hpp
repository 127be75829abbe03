// The machines that a command line names.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "gpu/backend.hpp"
#include "topology/topology.hpp"

namespace hostpace {

inline constexpr const char* this_machine_name = "this";

/// What a machine may be, for an option's help.
std::string machine_help();
/// This machine, with the back end's cards.
Topology topology_of(const Backend& backend);
/// A file, a shipped name, or `this_machine_name`.
Topology machine_named(const std::string& name);
/// The files behind those names, which no output may replace.
std::vector<std::filesystem::path> machine_files(std::span<const std::string> names);

}  // namespace hostpace
