// A card on paper, and what a probe found it to do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiment/link.hpp"
#include "results/probe_result.hpp"

namespace hostpace::cards {

/// A GeForce card's tensor cores sum in fp32 at half rate, and it has no peer access. `laptop` is a GeForce card whose
/// power limit its laptop's maker sets. A server card keeps to its rated clock.
HOSTPACE_NAMED_ENUM(Kind, geforce, laptop, workstation, server)

/// Operations that one multiprocessor starts in a clock. A multiply-add is one.
struct Lanes {
  double fp32 = 0, fp64 = 0;
  double multiply = 0, logic = 0, shift = 0;  ///< Of 32-bit integers; logic includes addition.
  double fp16 = 0, tf32 = 0, fp8 = 0;         ///< In tensor cores; 0 without them.
};

struct Architecture {
  Lanes lanes;
  /// What cuBLAS gets of the fp32 lanes, and a copy of the memory's rated bandwidth.
  double sgemm_share = 0, memory_share = 0;
  /// How far past their rated clock its desktop cards go while power allows.
  double boost_margin = 1;
  /// A multiprocessor's share of the board's power at that clock, in matrix products. 0 where clocks are fixed.
  double watts = 0, at_mhz = 0;
  Link link{3, 16};
};

struct Spec {
  std::string name;
  std::vector<std::string> also;  ///< Other names.
  std::string capability;
  Architecture architecture;  ///< With the lanes in which this card differs from its architecture.
  Kind kind = Kind::geforce;
  double sms = 0, mhz = 0, gib = 0, gbps = 0, l2_mib = 0, watts = 0;
  bool ecc = false;  ///< Its check bits travel with the data, as GDDR's do.
  /// The fastest PCIe link that it can make.
  Link link;
  /// Whether the stock driver lets two of them reach each other's memory over PCIe.
  bool p2p = false;
  /// In one direction, or 0 without NVLink; and how many cards that joins. Two are joined by a bridge, bought apart.
  double nvlink_gbps = 0;
  int nvlink_cards = 2;
  std::optional<probe::CardResult> probed;

  [[nodiscard]] bool is_geforce() const { return kind == Kind::geforce || kind == Kind::laptop; }

  /// On an NVLink baseboard, and not in a slot.
  [[nodiscard]] bool comes_on_board() const { return nvlink_gbps > 0 && nvlink_cards > 2; }
};

}  // namespace hostpace::cards
