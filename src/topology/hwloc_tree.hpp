// Machines as hwloc describes them: from its XML, or this one.
#pragma once

#include <span>
#include <string>

#include "topology/topology.hpp"

namespace hostpace {

/// Throws an InputError; for a format that the linked hwloc cannot read, with the command that exports one it can.
Topology parse_hwloc_xml(const std::string& pasted);

/// What the driver knows of a card, and hwloc does not.
struct DriverCard {
  std::string bus_id;
  std::string name;
  std::optional<Link> best_link;
  std::optional<int> number;
  std::optional<int> cuda_device;
};

/// Matches by bus id, as CUDA, NVML and hwloc each number cards their own way. Adds any that hwloc lacks.
void join_cards(Topology& topology, std::span<const DriverCard> cards);

/// `cards` are in CUDA's order, and need only a bus id and a name.
Topology this_machine(std::vector<DriverCard> cards);

}  // namespace hostpace
