#include "parts/fitting.hpp"

#include <algorithm>

namespace hostpace::cards {
namespace {

void fit_link(Part& slot, Link card) {
  if (slot.link && !slot.may_be_idle) {
    slot.set_link({std::min(slot.link->generation, card.generation), std::min(slot.link->lanes, card.lanes)});
  } else if (!slot.gbps || *slot.gbps >= line_gbps(card)) {
    slot.set_link(card);
  }
}

std::size_t nvlink_peers_of_first(const Topology& machine) {
  std::size_t peers = 0;
  for (std::size_t gpu = 1; gpu < machine.gpus.size(); ++gpu) peers += machine.nvlink(0, gpu) ? 1 : 0;
  return peers;
}

}  // namespace

std::optional<std::string> assumed_to_fit(const Topology& machine, const Spec& card) {
  if (card.kind == Kind::laptop) return "that the machine takes a laptop's GPU, though that fits no slot";
  const std::size_t peers = nvlink_peers_of_first(machine);
  if (card.comes_on_board() && peers == 0)
    return "that the machine has this card's own NVLink baseboard, as the card fits no PCIe slot";
  // A bridge joins a card to only one other.
  if (!card.comes_on_board() && peers > 1)
    return "that PCIe cards fit the machine's NVLink baseboard, though none does";
  return std::nullopt;
}

Topology with_card(Topology machine, const Spec& card) {
  const LinkLabels over_pcie = pcie_labels(machine);
  const bool has_nvlink = card.nvlink_gbps > 0;
  const bool on_board = card.comes_on_board();
  const auto board_of = [&](std::size_t gpu) { return gpu / card.nvlink_cards; };
  machine.nvlink_gbps = has_nvlink ? std::optional{card.nvlink_gbps} : std::nullopt;
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    fit_link(machine.parts[machine.gpus[a].part], card.link);
    for (std::size_t b = a + 1; b < machine.gpus.size(); ++b) {
      std::string label = machine.links[a][b];
      if (!has_nvlink && machine.nvlink(a, b)) label = over_pcie[a][b];
      if (on_board && !machine.nvlink(a, b) && board_of(a) == board_of(b)) label = "NV";
      machine.links[a][b] = machine.links[b][a] = label;
      if (!machine.p2p(a, b)) machine.stated_p2p[{a, b}] = card.p2p;
    }
  }
  return machine;
}

bool same_socket(std::string_view a, std::string_view b) {
  const auto plain = [](std::string_view name) {
    std::string letters = lower_case(name);
    std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '-'; });
    return letters;
  };
  return plain(a) == plain(b);
}

Topology with_cpu(Topology machine, const Processor& cpu) {
  // Where the input names no packages, its NUMA nodes stand for them.
  const Part::Kind socket_kind = machine.packages ? Part::Kind::package : Part::Kind::numa_node;
  const int found = static_cast<int>(std::ranges::count(machine.parts, socket_kind, &Part::kind));
  const int sockets = std::max(found, 1);
  machine.cpu = cpu.name;
  machine.cores = sockets * cpu.cores;
  machine.pus = sockets * cpu.threads;

  // As Linux usually numbers them: one thread of every core, then the siblings of those that have any.
  machine.cpus.clear();
  std::vector<CpuSet> of_socket(sockets);
  for (int given = 0; given < cpu.threads; given += cpu.cores) {
    for (int socket = 0; socket < sockets; ++socket) {
      for (int core = 0; core < std::min(cpu.cores, cpu.threads - given); ++core) {
        const int number = static_cast<int>(machine.cpus.size());
        of_socket[socket].insert(number);
        machine.cpus.push_back({number, socket * cpu.cores + core});
      }
    }
  }

  std::vector<CpuSet> local(machine.parts.size(), sockets == 1 ? of_socket[0] : CpuSet{});
  auto next_socket = of_socket.begin();
  for (std::size_t index = 1; index < machine.parts.size(); ++index) {
    Part& part = machine.parts[index];
    local[index] = part.kind == socket_kind ? *next_socket++ : local[part.parent];
    if (!part.cpus.empty()) part.cpus = local[index];
  }
  for (Gpu& gpu : machine.gpus) gpu.cpus = local[gpu.part];
  return machine;
}

}  // namespace hostpace::cards
