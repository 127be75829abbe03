#include "topology/load.hpp"

#include "input/error.hpp"
#include "input/files.hpp"
#include "topology/hwloc_tree.hpp"
#include "topology/xml.hpp"

namespace hostpace {
namespace {

constexpr Bytes largest_topology{64 << 20};
constexpr Bytes largest_description{1 << 20};

bool is_description(const std::string& text) {
  return text.find("cores_per_socket") != std::string::npos || text.find("[[gpu]]") != std::string::npos;
}

}  // namespace

Topology parse_topology(const std::string& text, const std::string& file) {
  if (find_element(text, "topology") != std::string::npos) return at_place(file, [&] { return parse_hwloc_xml(text); });
  if (file.ends_with(".toml") || is_description(text)) {
    if (text.size() > largest_description.count)
      throw InputError("{} is larger than the limit of {} for a description", file, to_text(largest_description));
    return parse_description(text, file);
  }
  return at_place(file, [&] { return parse_paste(text); });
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
