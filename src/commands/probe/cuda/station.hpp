// One card that is being probed: its stream, its clock, and the figures so far.
#pragma once

#include <functional>
#include <span>

#include "commands/probe/probe.hpp"
#include "gpu/cuda/workloads.hpp"
#include "system/host.hpp"
#include "system/nvml.hpp"

namespace hostpace::probe {

using Launch = std::function<void()>;

/// What one launch took, in each repeat.
struct Timing {
  std::vector<Seconds> repeats;
  Conditions conditions;

  /// In billions a second, for a launch that does `amount`.
  [[nodiscard]] Estimate rate(double amount) const;
  [[nodiscard]] Estimate microseconds() const;
};

class Station {
 public:
  /// Binds the device to the calling thread.
  Station(cuda::Device& card, const Request& asked, CardResult& figures);

  /// The least of a few launches, after one that warms up.
  [[nodiscard]] Seconds best_of_few(const Launch& launch) const;
  /// Times launches queued back to back, for `share` of the request's time, and samples the conditions meanwhile.
  [[nodiscard]] Timing time(const Launch& launch, double share = 1) const;

  cuda::Device& device;
  const Request& request;
  CardResult& result;
  const std::optional<NvmlCard> nvml;

 private:
  [[nodiscard]] Seconds time_batch(const Launch& launch, std::int64_t count, Conditions* conditions) const;

  cuda::Owned<CUstream> stream_;
  cuda::Owned<CUevent> start_, stop_;

 public:
  cuda::Kernels workloads;
  cuda::Kernels ceilings;
};

// Each adds its figures to the station's result, once they are checked.
void measure_memory(Station& station);
void measure_arithmetic(Station& station);
void measure_matrix(Station& station);
void measure_latency(Station& station);
void measure_stream(Station& station);
void measure_ntt(Station& station);
void measure_permutations(Station& station);

/// What a part needs is not installed, which is no fault of the card.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Up, down and both at once, from pinned and from pageable memory, by size.
void measure_link(Station& station, const Host& host);
/// Pinned copies on all the cards at once.
void measure_links_together(std::span<Station* const> stations, const Host& host);
/// `from` writes into the memory of `to`. Adds nothing unless they are peers.
void measure_peer_link(Station& from, Station& to);

}  // namespace hostpace::probe
