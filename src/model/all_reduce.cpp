#include "model/all_reduce.hpp"

#include <algorithm>
#include <cstdlib>

#include "input/ranges.hpp"

namespace hostpace {
namespace {

/// One link of NVLink 2, 3 or 4, in one direction. A card has at most 18.
constexpr double one_nvlink_gbps = 25;
constexpr int most_nvlinks = 18;
/// Through a switch, every pair shows all of a card's links. No cards that are wired directly show this many.
constexpr int switched_nvlinks = 8;
/// Taken for a bridge of unstated width, when the card is not known either.
constexpr int usual_bridge_links = 2;

/// Whether NVLink leads from each of them to every other, by way of these alone.
bool joined_by_nvlink(const Topology& topology, std::vector<std::size_t> gpus) {
  auto reached = gpus.begin() + 1;
  for (auto from = gpus.begin(); from != reached; ++from)
    reached = std::partition(reached, gpus.end(), [&](std::size_t to) { return topology.nvlink(*from, to); });
  return reached == gpus.end();
}

double nvlink_gbps_among(const Topology& topology, const std::vector<std::size_t>& gpus) {
  if (topology.nvlink_gbps) return *topology.nvlink_gbps;
  long fewest = most_nvlinks;
  for (const std::size_t from : gpus) {
    long links = 0;
    for (const std::size_t to : gpus) {
      if (!topology.nvlink(from, to)) continue;
      const long stated = std::strtol(topology.links[from][to].c_str() + 2, nullptr, 10);
      const long width = stated > 0 ? std::min<long>(stated, most_nvlinks) : usual_bridge_links;
      links = width >= switched_nvlinks ? width : links + width;
    }
    fewest = std::min(fewest, links);
  }
  return static_cast<double>(fewest) * one_nvlink_gbps;
}

/// What each hop gets of a link that `behind` of the ring's GPUs lie behind.
double hop_gbps(const SharedLink& link, int behind, const Ring& ring) {
  constexpr double unlimited = std::numeric_limits<double>::infinity();
  const bool through_host = ring.path == Ring::Path::host;
  if (behind == 0) return unlimited;
  // Each GPU both writes to the host's memory and reads from it.
  if (link.kind == SharedLink::Kind::memory) return through_host ? link.gbps / (2 * behind) : unlimited;
  if (through_host && link.kind != SharedLink::Kind::socket_link) return link.gbps / behind;
  // NCCL orders the ring so that it enters and leaves each branch once.
  return behind < ring.gpus ? link.gbps : unlimited;
}

}  // namespace

Ring ring_of(const Topology& topology, const Routes& routes, int gpus, std::optional<Link> link) {
  if (gpus < 2 || std::ssize(routes.slots) < gpus)
    return ring_of(gpus, link.value_or(Link{}), topology.p2p().value_or(false));
  const auto slots = std::span{routes.slots}.first(gpus);
  const auto members = mapped(slots, &Route::gpu);
  const bool p2p = topology.p2p(members).value_or(false);
  if (topology.p2p(members).value_or(true) && joined_by_nvlink(topology, members))
    return {gpus, nvlink_gbps_among(topology, members), Ring::Path::nvlink};

  Ring ring{gpus, routes.own_gbps(0, link), p2p ? Ring::Path::peer : Ring::Path::host};
  std::vector<int> behind(routes.links.size());
  for (std::size_t worker = 0; worker < slots.size(); ++worker) {
    ring.gbps = std::min(ring.gbps, routes.own_gbps(worker, link));
    for (const std::size_t shared : slots[worker].shared) ++behind[shared];
  }
  for (std::size_t shared = 0; shared < behind.size(); ++shared) {
    if (const double hop = hop_gbps(routes.links[shared], behind[shared], ring); hop <= ring.gbps) {
      ring.gbps = hop;
      ring.bottleneck = shared;
    }
    if (p2p && routes.links[shared].kind == SharedLink::Kind::socket_link && behind[shared] % gpus != 0)
      ring.crosses_sockets = true;
  }
  return ring;
}

Ring ring_of(int gpus, Link link, bool p2p) {
  return {gpus, copy_gbps(link), p2p ? Ring::Path::peer : Ring::Path::host};
}

double latency_factor(const Ring& ring) { return ring.crosses_sockets ? 2 : 1; }

// A message goes round twice, once to be summed and once to be handed out.
Seconds wire_time(const Ring& ring, Bytes message) {
  return Seconds{static_cast<double>(message.count) * 2 * (ring.gpus - 1) / ring.gpus / (ring.gbps * 1e9)};
}

Estimate all_reduce_time(const Ring& ring, Bytes message, const RingFit& fit) {
  if (ring.gpus < 2) return {0, 0, 0};
  const auto& [share, latency_us] = fit.of(ring.path);
  const double wire = wire_time(ring, message).count() / (ring.crosses_sockets ? fit.across_sockets : 1);
  const double factor = latency_factor(ring) * 1e-6;
  return {factor * latency_us.value + wire / share.value, factor * latency_us.low + wire / share.high,
          factor * latency_us.high + wire / share.low};
}

}  // namespace hostpace
