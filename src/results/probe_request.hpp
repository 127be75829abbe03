// What a probe is asked to measure.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "experiment/demand.hpp"
#include "input/units.hpp"

namespace hostpace::probe {

/// In the order in which they are measured. Matrix products come last, as they leave the card at its power limit.
HOSTPACE_NAMED_ENUM(Part, memory, arithmetic, latency, link, stream_fp64, ntt, permutations, matrix)

inline bool is_workload(Part part) {
  return part == Part::stream_fp64 || part == Part::ntt || part == Part::permutations;
}

struct Request {
  std::set<Part> parts;
  /// CUDA's numbers for the cards; all of them when empty.
  std::set<int> devices;
  /// For each figure, all its repeats together.
  Duration time = 40ms;
  int repeats = 6;
  /// Multiply-adds for each element of stream-fp64: one sweep bound by memory, and one by arithmetic.
  std::set<int> arithmetic{1, 256};
  int items = usual_items;
};

/// Every part when none is named. A workload brings the parts that make its roofline.
std::set<Part> parts_named(const std::vector<std::string>& names);

/// From 1 to 4097: powers of two, and each side of the points where the card's multiprocessors and waves fill.
std::set<std::uint32_t> swept_blocks(std::uint32_t multiprocessors, std::uint32_t wave);

}  // namespace hostpace::probe
