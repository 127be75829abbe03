#include "cli/machine_options.hpp"

#include <fmt/ranges.h>

#include "input/files.hpp"
#include "topology/hwloc_tree.hpp"
#include "topology/load.hpp"

namespace hostpace {

std::string machine_help() {
  return fmt::format(
      "A file (- for standard input) with hwloc's or NCCL's XML, a TOML description, or the output of `nvidia-smi topo "
      "-m`, `nvidia-smi -q`, `lspci -tv` or `lstopo`; or one of: "
      "{}, {}",
      this_machine_name, fmt::join(shipped_names("topologies"), ", "));
}

Topology topology_of(const Backend& backend) {
  return this_machine(mapped(backend.cards(), [](const Card& card) { return DriverCard{card.bus_id, card.name}; }));
}

Topology machine_named(const std::string& name) {
  return name == this_machine_name ? topology_of(*open_backend(BackendKind::automatic)) : load_topology(name);
}

std::vector<std::filesystem::path> machine_files(std::span<const std::string> names) {
  return mapped(filtered(names, [](const std::string& name) { return name != this_machine_name; }), topology_path);
}

}  // namespace hostpace
