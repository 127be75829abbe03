// Putting cards and CPUs in a machine.
#pragma once

#include <optional>
#include <string>

#include "parts/card.hpp"
#include "parts/processor.hpp"
#include "topology/topology.hpp"

namespace hostpace::cards {

/// With that card in every slot. A link is the slower of the slot's and the card's. Peer access is the card's, unless
/// the machine states it. Cards that come on an NVLink board are joined; others only where the machine has bridges.
Topology with_card(Topology machine, const Spec& card);

/// What `with_card` takes for granted, if the card is not of a form that the machine takes.
std::optional<std::string> assumed_to_fit(const Topology& machine, const Spec& card);

/// Whether two names are of one socket, as "LGA1700" and "lga 1700" are.
bool same_socket(std::string_view a, std::string_view b);

/// With that CPU in every socket.
Topology with_cpu(Topology machine, const Processor& cpu);

}  // namespace hostpace::cards
