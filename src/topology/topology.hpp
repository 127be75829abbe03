// What is connected to what in a machine, whichever way it was described. What is not known stays unset.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "experiment/link.hpp"
#include "system/host.hpp"

namespace hostpace {

/// One box of the tree that leads from the machine down to its cards.
struct Part {
  enum class Kind { machine, package, numa_node, host_bridge, chipset, pci_switch, gpu, other_gpu };
  Kind kind = Kind::machine;
  std::string name;
  std::size_t parent = 0;
  CpuSet cpus;
  /// The link toward the CPU: its rate in one direction, after line coding, and its name where that is known.
  std::optional<double> gbps;
  std::optional<Link> link;
  /// The rate was read at one moment, and is one to which an idle link drops.
  bool may_be_idle = false;
  /// For a host bridge that is known to limit them: what all the copies below it can get, in each direction.
  std::optional<double> shared_gbps;

  void set_link(Link known);
  /// Whether everything below it reaches the CPU through one PCIe link.
  [[nodiscard]] bool is_hub() const { return kind == Kind::chipset || kind == Kind::pci_switch; }
};

/// An NVIDIA card, or one of the two chips on a dual card.
struct Gpu {
  std::size_t part = 0;
  std::optional<std::string> bus_id;
  CpuSet cpus;  ///< Those local to it; empty when unknown.
  std::optional<int> numa_node;
  /// Its number in nvidia-smi, and in CUDA_VISIBLE_DEVICES under CUDA_DEVICE_ORDER=PCI_BUS_ID.
  std::optional<int> number;
  /// Its number in this process, on a live machine.
  std::optional<int> cuda_device;
  /// Where this process was given a CUDA_VISIBLE_DEVICES: its entry there, or empty if that hides it.
  std::optional<std::string> listed_as;
};

/// The `nvidia-smi topo -m` label for each pair of GPUs; empty when unknown. "NV" is NVLink of an unstated width.
using LinkLabels = std::vector<std::vector<std::string>>;

inline constexpr int most_nvlinks = 72;

struct Topology {
  std::string name;
  std::string about;
  /// The CPU's model, as the input names it; empty when unknown. It need not be in any catalogue.
  std::string cpu;
  std::string cpu_socket;  ///< Such as "AM5"; empty unless a description gives it.
  std::optional<int> packages;
  std::optional<int> numa_nodes;
  std::optional<int> cores;
  std::optional<int> pus;
  std::vector<Cpu> cpus;  ///< Those that may be used; empty when the input does not list them all.
  /// What copies can get of one package's memory, and of the link between two packages.
  std::optional<double> memory_gbps;
  std::optional<double> socket_link_gbps;
  /// What one card's NVLinks carry together, in one direction. It is set with the card, as labels do not give it.
  std::optional<double> nvlink_gbps;

  std::vector<Part> parts{Part{}};  ///< The machine first, and each part after its parent.
  std::vector<Gpu> gpus;            ///< In bus order.
  LinkLabels links;
  /// Whether two GPUs can reach each other's memory, where the input says so. By places in `gpus`, the lower first.
  std::map<std::pair<std::size_t, std::size_t>, bool> stated_p2p;
  /// What the input left unknown, or may have got wrong.
  std::vector<std::string> notes;

  /// Returns its place in `parts`. Throws an InputError past a limit that no machine reaches.
  std::size_t add(Part part);
  /// The same, unless its parent already has a part of that name.
  std::size_t add_once(Part part);
  /// Throws an InputError past `most_workers`.
  void add(Gpu gpu);
  /// From a part's parent up to the machine.
  [[nodiscard]] std::vector<std::size_t> ancestors(std::size_t part) const;
  /// For each part, how many of `gpus` are at or below it.
  [[nodiscard]] std::vector<int> gpus_below() const;

  /// These take places in `gpus`.
  [[nodiscard]] bool nvlink(std::size_t a, std::size_t b) const { return links[a][b].starts_with("NV"); }
  /// Peer access: as stated, or else true over NVLink. Unset when it is left to the kind of card.
  [[nodiscard]] std::optional<bool> p2p(std::size_t a, std::size_t b) const;
  /// False if any two of them lack it, and true if all have it.
  [[nodiscard]] std::optional<bool> p2p(std::span<const std::size_t> among) const;
  /// The same, for all the GPUs.
  [[nodiscard]] std::optional<bool> p2p() const;
};

/// The labels that follow from the tree. It holds no NVLinks, so these are what `topo -mp` prints.
LinkLabels pcie_labels(const Topology& topology);

}  // namespace hostpace
