// What CUDA's calls and a card's queue cost: the one table, which the emulation spends and the model adds up.
#pragma once

#include <algorithm>

#include "experiment/config.hpp"

namespace hostpace {

/// The model's unit of time. It is a plain number, as the model multiplies times together and fits them.
using Micros = double;

/// Fitted to H100 and H200 cards in virtual machines. model/host_costs.cpp says what each is, and docs/plan.md how.
struct CudaCosts {
  Micros launch = 4.22;
  Micros queued_launch = 3.92;
  Micros cold_launch = 16.7;
  Micros synchronize = 1.66;
  Micros kernel_gap = 1.92;
  Micros graph_kernel_gap = 0.98;
  Micros launch_lock = 1.18;
  double contention = 0.46;
  /// Of the CPU that the costs of calls belong to. Zero if they are the planned host's own.
  double cpu_speed = 1700;

  /// As fast as one core copies pageable memory: 11 GB/s in a PyTorch job and 14 in the stand-in. It is not fitted.
  double staged_bytes_per_us = 12'000;

  // These were timed by themselves, or cannot be told from a launch by throughput, and so are not fitted.
  static constexpr Micros query = 1.3;
  static constexpr Micros copy_start = 3;
  /// For a kernel to start, and for its end to be seen.
  static constexpr Micros round_trip = 4;
  /// The driver moves pageable memory through pinned buffers of this size.
  static constexpr Bytes staging_buffer{1 << 20};

  /// The cores from which one process calls the driver.
  static int launching_cores(const Config& config) {
    const int workers = config.driver == DriverKind::processes ? 1 : config.driving_threads();
    return std::min(workers * (config.pins_to_cores() ? 1 : config.threads), config.cores);
  }
  /// The factor by which calls slow down when other cores have the driver's cache lines.
  [[nodiscard]] double contended(const Config& config) const {
    return 1 + contention * (1 - 1.0 / launching_cores(config));
  }
  /// The factor by which they do on a CPU of this speed, if that is known.
  [[nodiscard]] double slower_on(double speed) const { return cpu_speed > 0 && speed > 0 ? cpu_speed / speed : 1; }
  /// How many bytes of pageable memory the step's CPU copies in a microsecond. Its `speed` may be known though the step
  /// records none. Calibration does not change it.
  static double staging_rate(const Config& config, double speed = 0) {
    if (config.staging_speed > 0) return config.staging_speed * 1e3;
    const CudaCosts usual;
    return usual.staged_bytes_per_us / usual.slower_on(speed > 0 ? speed : config.cpu_speed);
  }
  /// CPU time of the first call after a wait for `on_card` of work.
  [[nodiscard]] Micros first_call(Micros on_card) const { return launch + cold_launch * coldness(on_card); }
  [[nodiscard]] Micros gap(bool in_graph) const { return in_graph ? graph_kernel_gap : kernel_gap; }

  /// The share of a thread's working set that has left the caches after it has waited this long.
  static double coldness(Micros wait) {
    constexpr Micros half_cold_after = 1000;
    return wait / (wait + half_cold_after);
  }
};

constexpr Duration as_duration(Micros time) { return std::chrono::round<Duration>(Microseconds{time}); }
constexpr Micros as_micros(Microseconds time) { return time.count(); }

}  // namespace hostpace
