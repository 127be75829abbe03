// A reader for each kind of report that people paste.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/paste_lines.hpp"
#include "topology/topology.hpp"

namespace hostpace {

/// The text of `nvidia-smi topo -m`, as people paste it: with or without tabs, underlines, gaps and whole columns.
struct SmiMatrix {
  std::vector<Gpu> gpus;  ///< With a number, and with CPUs and a NUMA node where the paste gives them.
  LinkLabels links;
  LinkLabels pcie_links;  ///< The same, but for NVLink labels that a `topo -mp` in the paste sees behind.
  std::vector<std::string> notes;
};

/// Unset when the text holds no such matrix. Throws an InputError for one that contradicts itself.
std::optional<SmiMatrix> parse_smi_matrix(PastedLines lines);

/// The least tree that explains a matrix's labels. A matrix gives no rates, bus ids or counts of cores.
Topology tree_of_matrix(SmiMatrix matrix);

/// The matrices of `nvidia-smi topo -p2p`, which say what GPUs can reach one another's memory.
/// By GPUs' numbers, the lower first. A pair whose status is unknown is left out.
using SmiPeers = std::map<std::pair<int, int>, bool>;

/// Unset when there is no such matrix. Throws an InputError for one that contradicts itself.
std::optional<SmiPeers> parse_smi_peers(PastedLines lines);

/// The cards that `nvidia-smi -q` lists: their names, bus ids and links, but not what they hang from.
/// Unset when there is no such report, or it was cut down to sections that give neither names nor links.
std::optional<Topology> parse_smi_query(PastedLines lines);
/// The same from `nvidia-smi -q -x`. Throws an InputError.
std::optional<Topology> parse_smi_query_xml(std::string_view text);

/// The tree that `lspci -tv` draws: cards and what they hang from, with no CPUs and no rates.
/// Unset when there is no such tree. Throws an InputError for one that has gaps, or names no devices.
std::optional<Topology> parse_lspci_tree(PastedLines lines);

/// The indented text that lstopo prints, from hwloc 1 or 2, with or without -v or -p.
/// Unset when there is no such text. Throws an InputError where it holds too little.
std::optional<Topology> parse_lstopo_text(PastedLines lines);

/// The topology XML that NCCL writes to NCCL_TOPO_DUMP_FILE, or reads from NCCL_TOPO_FILE.
/// Unset when the text holds no such XML. Throws an InputError.
std::optional<Topology> parse_nccl_xml(std::string_view text);

/// The lines of `lscpu`, which bug reports often hold beside a matrix.
/// Fills in what `topology` lacks: the CPU's name, the counts, and the GPUs' CPUs if there is only one NUMA node.
void add_lscpu(Topology& topology, PastedLines lines);

/// Reports that people paste in the hope that they describe a machine, and that do not.
/// What the text is, if that can be told, and what to give instead.
std::string why_no_machine(std::string_view text);

}  // namespace hostpace
