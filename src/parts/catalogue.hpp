// The cards and CPUs that hostpace knows, from its own files and the user's: finding them, and putting them in a
// machine.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "parts/card.hpp"
#include "parts/processor.hpp"
#include "topology/topology.hpp"

namespace hostpace::cards {

struct Catalogue {
  /// By compute capability.
  std::map<std::string, Architecture> architectures;
  std::vector<Spec> cards;
  std::vector<Processor> cpus;
};

/// Adds a TOML text's entries, which replace any of the same name. Throws an InputError that names the line.
void extend(Catalogue& catalogue, std::string_view text, const std::string& file);
/// The shipped catalogue, extended by these files.
Catalogue load_catalogue(const std::vector<std::filesystem::path>& files = {});

/// With that card in every slot. A link is the slower of the slot's and the card's. Peer access is the card's, unless
/// the machine states it. Cards that come on an NVLink board are joined; others only where the machine has bridges.
Topology with_card(Topology machine, const Spec& card);

/// With that CPU in every socket.
Topology with_cpu(Topology machine, const Processor& cpu);

/// The cards that a name, or what a program printed, could stand for.
std::vector<const Spec*> matching_cards(std::span<const Spec> cards, std::string_view text);
/// Throws an InputError that lists the candidates, unless there is exactly one. lspci gives the versions of a laptop
/// card one name between them; that stands for the weakest.
const Spec& find_card(std::span<const Spec> cards, std::string_view text);

std::vector<const Processor*> matching_cpus(std::span<const Processor> cpus, std::string_view text);
/// Throws an InputError that lists the candidates, unless there is exactly one.
const Processor& find_cpu(std::span<const Processor> cpus, std::string_view text);

}  // namespace hostpace::cards
