#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "input/ranges.hpp"
#include "topology/reports.hpp"

namespace hostpace {
namespace {

using Members = std::vector<std::size_t>;

struct Level {
  std::string_view label;  ///< Of two GPUs that meet at this level.
  Part::Kind kind;
  const char* name;
};
constexpr std::array levels{
    Level{"NODE", Part::Kind::numa_node, "NUMA node"}, Level{"PHB", Part::Kind::host_bridge, "Host bridge"},
    Level{"PXB", Part::Kind::pci_switch, "Switches"}, Level{"PIX", Part::Kind::pci_switch, "Switch"}};

/// Whether two GPUs are known to meet at this level or below it.
bool meet_within(const Topology& topology, std::size_t a, std::size_t b, std::size_t level) {
  const std::string& label = topology.links[a][b];
  if (std::ranges::count(std::span{levels}.subspan(level), label, &Level::label) > 0) return true;
  // Some drivers and virtual machines say SYS of GPUs on one node, so their affinities decide.
  if (level > 0) return false;
  const Gpu& one = topology.gpus[a];
  const Gpu& other = topology.gpus[b];
  return one.numa_node && other.numa_node ? one.numa_node == other.numa_node
                                          : !one.cpus.empty() && one.cpus == other.cpus;
}

std::vector<Members> groups_within(const Topology& topology, Members left, std::size_t level) {
  std::vector<Members> groups;
  while (!left.empty()) {
    Members& group = groups.emplace_back(Members{left.front()});
    left.erase(left.begin());
    for (std::size_t next = 0; next < group.size(); ++next) {
      const auto met = std::ranges::stable_partition(
          left, [&](std::size_t other) { return !meet_within(topology, group[next], other, level); });
      append(group, met);
      left.erase(met.begin(), met.end());
    }
  }
  return groups;
}

void add_level(Topology& topology, const Members& members, std::size_t level, std::size_t parent) {
  if (level == levels.size()) {
    for (const std::size_t gpu : members)
      topology.gpus[gpu].part = topology.add(Part{.kind = Part::Kind::gpu, .parent = parent});
    return;
  }
  for (const Members& group : groups_within(topology, members, level)) {
    Part part{.kind = levels[level].kind, .name = levels[level].name, .parent = parent};
    const Gpu& first = topology.gpus[group.front()];
    if (level == 0) {
      part.cpus = first.cpus;
      if (first.numa_node) part.name += fmt::format(" {}", *first.numa_node);
    }
    if (part.is_hub()) {
      const auto numbers = mapped<std::set>(group, [&](std::size_t gpu) { return *topology.gpus[gpu].number; });
      part.name += " of GPU " + cpu_list(numbers);
    }
    const bool shown =
        (level == 0 && (first.numa_node || !first.cpus.empty())) ||
        (level + 1 == levels.size() ? group.size() : groups_within(topology, group, level + 1).size()) > 1;
    add_level(topology, group, level + 1, shown ? topology.add(std::move(part)) : parent);
  }
}

}  // namespace

Topology tree_of_matrix(SmiMatrix matrix) {
  Topology topology{
      .gpus = std::move(matrix.gpus), .links = std::move(matrix.pcie_links), .notes = std::move(matrix.notes)};
  Members all(topology.gpus.size());
  std::iota(all.begin(), all.end(), 0);
  add_level(topology, all, 0, 0);

  const auto has_nvlink = [](const std::vector<std::string>& row) {
    return std::ranges::any_of(row, [](const std::string& label) { return label.starts_with("NV"); });
  };
  if (std::ranges::any_of(topology.links, has_nvlink)) {
    topology.notes.emplace_back(
        "An NVLink label hides the PCIe path, so those GPUs may share a switch; add `nvidia-smi topo -mp` to see.");
  }
  if (std::ranges::any_of(topology.links, [](const auto& row) { return std::ranges::count(row, "PHB") > 0; })) {
    topology.notes.emplace_back(
        "PHB can hide a chipset: a card in one of its slots shares the chipset's narrow uplink, and has the same label "
        "as one on the CPU's own lanes. Add `lspci -tv` to see.");
  }
  topology.links = std::move(matrix.links);
  return topology;
}

}  // namespace hostpace
