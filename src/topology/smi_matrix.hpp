// The text of `nvidia-smi topo -m`, as people paste it: with or without tabs, underlines, gaps and whole columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/topology.hpp"

namespace hostpace {

struct SmiMatrix {
  std::vector<Gpu> gpus;  ///< With a number, and with CPUs and a NUMA node where the paste gives them.
  LinkLabels links;
  std::vector<std::string> notes;
};

/// Unset when the text holds no such matrix. Throws an InputError for one that contradicts itself.
std::optional<SmiMatrix> parse_smi_matrix(std::string_view text);

}  // namespace hostpace
