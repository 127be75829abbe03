#include "model/box.hpp"

#include <set>

namespace hostpace {

Box box_of(const Topology& topology) {
  Box box{.routes = routes_of(topology), .name = topology.name, .topology = std::make_shared<Topology>(topology)};
  if (topology.cpus.empty()) {
    // A paste lists the CPUs near each GPU, and does not say which of them share a core.
    CpuSet listed;
    for (const Gpu& gpu : topology.gpus) listed.insert(gpu.cpus.begin(), gpu.cpus.end());
    box.cpus = topology.pus || listed.empty() ? topology.pus : static_cast<int>(listed.size());
    box.whole_cores = topology.cores;
    return box;
  }
  box.cpus = static_cast<int>(topology.cpus.size());
  box.whole_cores = static_cast<int>(mapped<std::set>(topology.cpus, &Cpu::core).size());
  return box;
}

Box plain_box(const cards::Spec& card) {
  const Ring::Path over_pcie = card.p2p ? Ring::Path::peer : Ring::Path::host;
  Box box{.path = card.comes_on_board() ? Ring::Path::nvlink : over_pcie, .nvlink_gbps = card.nvlink_gbps};
  box.routes.plain_link = card.link;
  return box;
}

std::vector<Link> links_in_use(const Box& box, int gpus) {
  if (box.routes.slots.empty()) return {box.routes.plain_link};
  std::vector<Link> links;
  for (const Route& slot : std::span{box.routes.slots}.first(gpus)) {
    const Part& card = box.topology->parts[box.topology->gpus[slot.gpu].part];
    if (card.link && !card.may_be_idle) links.push_back(*card.link);
  }
  return links;
}

Ring ring_in(const Box& box, const Config& config) {
  if (box.topology) return ring_of(*box.topology, box.routes, config.gpus, config.link);
  return {config.gpus, box.path == Ring::Path::nvlink ? box.nvlink_gbps : box.routes.own_gbps(0, config.link),
          box.path};
}

}  // namespace hostpace
