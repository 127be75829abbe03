// One line of `nvidia-smi topo -m`, read without regard to the others.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hostpace {

struct SmiHeader {
  std::vector<int> gpus;
  /// How many of CPU Affinity, NUMA Affinity and GPU NUMA ID follow the devices.
  std::size_t affinity_columns = 0;
};

struct SmiRow {
  int gpu = 0;
  std::vector<std::string> cells;  ///< Link labels. One that cannot be told from what follows it is empty.
  std::string rest;                ///< What follows them, with the white space before it.
};

/// Neither, for a prompt, a legend, a network card's row or anything else.
std::variant<std::monostate, SmiHeader, SmiRow> parse_smi_line(std::string_view line);

}  // namespace hostpace
