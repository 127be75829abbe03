// A machine's topology, in every format.
#pragma once

#include "output/answer.hpp"
#include "topology/topology.hpp"

namespace hostpace {

/// The tree, the links between GPUs, a pinning for each, and what is unknown.
/// It refers to the topology.
Answer topology_answer(const Topology& topology);
/// The tree alone, to be kept in a result.
TopologyRecord topology_record(const Topology& topology);

}  // namespace hostpace
