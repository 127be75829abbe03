// How long NCCL takes over an all-reduce among the GPUs of one machine. It rests on public results alone.
#pragma once

#include <array>

#include "results/estimate.hpp"
#include "topology/routes.hpp"

namespace hostpace {

/// GPUs that pass pieces of a message round, each to the next.
struct Ring {
  /// `peer` is from card to card over PCIe. Without peer access, every piece goes to the host's memory and back.
  enum class Path { nvlink, peer, host };
  int gpus = 1;
  /// What its slowest hop can carry while all the others run.
  double gbps = 0;
  Path path = Path::host;
  /// Set for peers alone. Through the host, one machine differs from the next by far more than its sockets explain.
  bool crosses_sockets = false;
  /// The place in `Routes::links` of the one that sets `gbps`. Unset if a card's own link is slower than all of them.
  std::optional<std::size_t> bottleneck;
};

/// Of the first `gpus` slots of `routes`, which are those of `topology`. `link` takes the place of each card's own.
/// Peer access that is not known counts as none.
Ring ring_of(const Topology& topology, const Routes& routes, int gpus, std::optional<Link> link = {});
/// With each card on a link of its own.
Ring ring_of(int gpus, Link link, bool p2p);

/// How a path behaves, with the range that hosts were seen to cover.
struct PathFit {
  /// What large messages get of the slowest hop.
  Estimate share;
  /// What a tiny message takes.
  Estimate latency_us;
};

struct RingFit {
  /// In the order of Ring::Path.
  std::array<PathFit, 3> paths;
  /// What is left of the share between peers when their ring crosses sockets.
  double across_sockets = 1;

  [[nodiscard]] const PathFit& of(Ring::Path path) const { return paths.at(static_cast<std::size_t>(path)); }
};

/// What `hostpace-bench-cards exchanges` fits and prints. No result has small messages over NVLink, so those take the
/// latency of peers.
inline constexpr RingFit fitted_rings{{{{{0.813, 0.712, 0.929}, {18, 8.2, 47.5}},
                                        {{0.9, 0.603, 1}, {18, 8.2, 47.5}},
                                        {{0.485, 0.068, 0.722}, {46.8, 9.44, 212}}}},
                                      0.849};

/// Across sockets, peers take twice as long over a tiny message. The results show no trend with the number of GPUs.
double latency_factor(const Ring& ring);
/// The time that the message needs on the slowest hop, at that hop's full rate.
Seconds wire_time(const Ring& ring, Bytes message);

/// In seconds, and 0 for one GPU. Through the host, the interval is wide: some hosts are seven times as slow as most.
Estimate all_reduce_time(const Ring& ring, Bytes message, const RingFit& fit = fitted_rings);

}  // namespace hostpace
