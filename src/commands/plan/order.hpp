// Which builds come first: in one situation, and on average. One that cannot be built takes no place from one that can.
#pragma once

#include "commands/plan/situations.hpp"

namespace hostpace {

/// The model cannot tell builds that are closer than this apart.
inline constexpr double least_lead = 1.02;

inline double speed_of(const CellResult* cell) { return (*cell)[Metric::steps_per_s].value; }

struct Order {
  /// From the fastest down. Each group holds those that show no difference from its first.
  std::vector<CellGroup> ranks;
  /// Those that cannot be built, fastest first. If that is all of them, they are ranked instead.
  CellGroup unranked;
};
Order order_of(const Plan& plan, const Situation& situation);

/// Builds are named by their places in the plan.
struct Average {
  /// Those that every ranked build can run, and the others.
  std::vector<Situation> shared, left_out;
  /// Each ranked build's geometric mean over the shared ones.
  std::map<std::size_t, double> speeds;
  std::vector<std::vector<std::size_t>> ranks;
};
/// Unset unless two builds have figures, and the ranked ones share a situation.
std::optional<Average> average_of(const Plan& plan, std::span<const Situation> situations);

}  // namespace hostpace
