#include "topology/topology.hpp"

#include <algorithm>
#include <numeric>

#include "experiment/config.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

constexpr std::size_t most_parts = 2048;

std::string label_between(const Topology& topology, const std::vector<std::size_t>& a,
                          const std::vector<std::size_t>& b) {
  // A card that hangs from the machine itself was not found on any bus.
  if (a.size() == 1 || b.size() == 1) return "";
  const std::size_t meeting = *std::ranges::find_first_of(a, b);
  const Part& part = topology.parts[meeting];
  if (part.is_hub()) return meeting == a.front() && meeting == b.front() ? "PIX" : "PXB";
  if (part.kind == Part::Kind::host_bridge) return "PHB";
  if (part.kind == Part::Kind::numa_node || topology.numa_nodes == 1) return "NODE";
  // Firmware does not always say which node a host bridge belongs to.
  const auto unplaced = [&](const auto& path) {
    const Part::Kind top = topology.parts[path[path.size() - 2]].kind;
    return top != Part::Kind::package && top != Part::Kind::numa_node;
  };
  return meeting == 0 && (unplaced(a) || unplaced(b)) ? "" : "SYS";
}

}  // namespace

void Part::set_link(Link known) {
  link = known;
  gbps = line_gbps(known);
  may_be_idle = false;
}

std::size_t Topology::add(Part part) {
  if (parts.size() == most_parts) throw InputError("more than the limit of {} nodes, bridges and cards", most_parts);
  parts.push_back(std::move(part));
  return parts.size() - 1;
}

std::size_t Topology::add_once(Part part) {
  const auto same = [&](const Part& other) {
    return other.parent == part.parent && other.name == part.name && other.cpus == part.cpus;
  };
  const auto found = std::ranges::find_if(parts, same);
  return found != parts.end() ? static_cast<std::size_t>(found - parts.begin()) : add(std::move(part));
}

void Topology::add(Gpu gpu) {
  if (std::ssize(gpus) == most_workers) throw InputError("more than the limit of {} GPUs", most_workers);
  gpus.push_back(std::move(gpu));
}

std::vector<std::size_t> Topology::ancestors(std::size_t part) const {
  std::vector<std::size_t> above;
  while (part != 0) above.push_back(part = parts[part].parent);
  return above;
}

std::vector<int> Topology::gpus_below() const {
  std::vector<int> counts(parts.size());
  for (const Gpu& gpu : gpus) counts[gpu.part] = 1;
  for (std::size_t part = parts.size() - 1; part > 0; --part) counts[parts[part].parent] += counts[part];
  return counts;
}

std::optional<bool> Topology::p2p(std::size_t a, std::size_t b) const {
  if (const auto stated = stated_p2p.find(std::minmax(a, b)); stated != stated_p2p.end()) return stated->second;
  return nvlink(a, b) ? std::optional{true} : std::nullopt;
}

std::optional<bool> Topology::p2p(std::span<const std::size_t> among) const {
  bool all_known = among.size() > 1;
  for (std::size_t a = 0; a < among.size(); ++a) {
    for (const std::size_t other : among.first(a)) {
      const auto access = p2p(among[a], other);
      if (access == false) return false;
      all_known = all_known && access.has_value();
    }
  }
  return all_known ? std::optional{true} : std::nullopt;
}

std::optional<bool> Topology::p2p() const {
  std::vector<std::size_t> all(gpus.size());
  std::iota(all.begin(), all.end(), 0);
  return p2p(all);
}

LinkLabels pcie_labels(const Topology& topology) {
  const auto paths = mapped(topology.gpus, [&](const Gpu& gpu) { return topology.ancestors(gpu.part); });
  LinkLabels labels;
  for (const auto& from : paths) {
    auto& row = labels.emplace_back();
    for (const auto& to : paths) row.push_back(&from == &to ? "X" : label_between(topology, from, to));
  }
  return labels;
}

}  // namespace hostpace
