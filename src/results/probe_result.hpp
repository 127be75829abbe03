// What `probe` is asked to measure, and what it produces. docs/probe.md defines each field.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "experiment/demand.hpp"
#include "input/units.hpp"
#include "results/result.hpp"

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

struct Range {
  double least, most;
};

/// What NVML showed while a figure was measured. Whatever it did not give is unset.
struct Conditions {
  std::optional<Range> sm_mhz, memory_mhz, watts, performance_state;
  std::set<std::string> throttle_reasons;
};

struct Roofline {
  Resource limiter;
  double operations_per_byte;  ///< Infinite when no bytes move.
  double share;                ///< The least time that the card's measured ceilings allow, over the time taken.
};

struct Figure {
  Part part;
  std::string name;
  std::string unit;
  Estimate estimate;
  std::string detail;
  Conditions conditions;
  /// For a point of a sweep: the bytes in each copy, or the blocks.
  std::optional<std::uint64_t> at;
  std::optional<Roofline> roofline;
};

struct CardResult {
  std::string name;
  std::string bus_id;
  std::string compute_capability;
  int multiprocessors = 0;
  Bytes memory, cache;
  /// As the driver gives them.
  double rated_mhz = 0, rated_gbps = 0;
  std::optional<double> watts_limit;
  /// As it ran under load, and the best that the card and its slot allow.
  std::optional<Link> link, best_link;
  /// How many blocks of stream-fp64 run at once; 0 if that was not measured.
  std::uint32_t wave = 0;
  std::vector<Figure> figures;

  /// Null if it was not measured.
  [[nodiscard]] const Figure* find(std::string_view figure, std::optional<std::uint64_t> at = {}) const;
  /// The best rate measured for it, in operations or bytes a second.
  [[nodiscard]] std::optional<double> ceiling(Resource resource) const;
};

struct ProbeResult {
  std::string driver;
  std::vector<CardResult> cards;
  std::vector<Finding> findings;
  /// A part could not be measured, or gave a wrong result.
  bool failed = false;
};

/// Unset unless the ceilings that the demand needs were measured.
std::optional<Roofline> place_on_roofline(const CardResult& card, const Demand& demand, Seconds taken);

/// The names of the figures that are looked up again.
std::string stream_name(int arithmetic);
inline constexpr const char* sgemm_name = "sgemm";
inline constexpr const char* alone_name = "pinned up";
inline constexpr const char* together_name = "pinned up, all cards";

}  // namespace hostpace::probe
