#include "topology/load.hpp"

#include "input/error.hpp"
#include "input/files.hpp"
#include "topology/description.hpp"
#include "topology/hwloc_tree.hpp"
#include "topology/smi_tree.hpp"

namespace hostpace {
namespace {

constexpr Bytes largest_topology{64 << 20};
constexpr Bytes largest_description{1 << 20};

}  // namespace

Topology parse_topology(const std::string& text, const std::string& file) {
  if (text.find("<topology") != std::string::npos) {
    // Whatever comes before the first tag, such as a prompt, was pasted with it.
    const std::size_t start = std::min(text.find("<?xml"), text.find("<topology"));
    return at_place(file, [&] { return parse_hwloc_xml(text.substr(start)); });
  }
  if (file.ends_with(".toml") || text.find("cores_per_socket") != std::string::npos) {
    if (text.size() > largest_description.count)
      throw InputError("{} is larger than the limit of {} for a description", file, to_text(largest_description));
    return parse_description(text, file);
  }
  if (auto matrix = at_place(file, [&] { return parse_smi_matrix(text); })) return tree_of_matrix(std::move(*matrix));
  throw InputError(
      "{} describes no machine. Give the XML from `lstopo machine.xml`, the output of `nvidia-smi topo -m` with its "
      "rows (GPU0 X ...), or a TOML description with cores_per_socket",
      file);
}

std::filesystem::path topology_path(const std::string& name) { return file_or_shipped(name, "topologies", "machine"); }

Topology load_topology(const std::string& name) {
  const auto path = topology_path(name);
  Topology topology =
      parse_topology(read_input(path, largest_topology), path == "-" ? "standard input" : path.string());
  topology.name = path == "-" ? "pasted" : path.stem().string();
  return topology;
}

}  // namespace hostpace
