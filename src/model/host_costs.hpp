// The constants of a host: what its driver, scheduler and idle states cost. Calibration refits them.
#pragma once

#include <span>
#include <string_view>

#include "gpu/costs.hpp"

namespace hostpace {

/// The defaults were fitted to H100 and H200 cards in virtual machines under Linux 6.18; docs/plan.md says how.
struct HostCosts : CudaCosts {
  Micros tick = 4000;
  Micros handover = 0.74;
  Micros wake = 21.4;
  Micros deep_wake = 36.7;
  Micros loaded_wake = 3.83;
  Micros blocking_cpu = 9.87;
  double blocking_price = 0.58;
  double blocking_crowd_price = 1.31;
  Micros driver_stall = 6.8;
  Micros sleep_cpu = 9.37;
  Micros cold_wake_cpu = 70.8;
  Micros nudge_cpu = 4.28;
  Micros adaptive_look = 1.89;
  Micros adaptive_late = 8.9;
  Micros adaptive_stall = 23.5;
  double adaptive_price = 0.26;
  double adaptive_loaded_late = 0.47;

  /// The factor by which all the times above but the tick may be off on the host in question.
  double doubt = 1.6;
  /// No error bar is narrower. It is set where the model failed to fit that host.
  double least_error = 0;

  /// How far into its deepest state a core has gone after idling for this long.
  static double idle_depth(Micros idle) {
    // Hypervisors stop polling for a wake-up about then.
    constexpr Micros half_deep_after = 200;
    return idle * idle / (idle * idle + half_deep_after * half_deep_after);
  }
};

/// What calls cost in this cell, whose other threads may hold the driver's locks, on a CPU of this speed if it is
/// known.
HostCosts costs_in(HostCosts costs, const Config& config, double cpu_speed);

struct HostConstant {
  std::string_view name;
  double HostCosts::* member;
  bool is_time;
  double first_guess;  ///< Where the fit of the shipped value starts.
  std::string_view meaning;
};

/// The members of HostCosts that are fitted, the tick first.
std::span<const HostConstant> host_constants();

}  // namespace hostpace
