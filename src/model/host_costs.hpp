// The constants of a host: what its driver, scheduler and idle states cost. Calibration refits them.
#pragma once

#include <span>
#include <string_view>

#include "gpu/costs.hpp"

namespace hostpace {

/// The defaults were fitted to H100 and H200 cards in virtual machines under Linux 6.18; docs/plan.md says how.
struct HostCosts : CudaCosts {
  Micros tick = 4000;
  Micros handover = 0.5;
  Micros wake = 22;
  Micros deep_wake = 32.4;
  Micros loaded_wake = 9.4;
  Micros blocking_cpu = 10;
  double blocking_price = 0.49;
  double blocking_crowd_price = 1.4;
  Micros driver_stall = 5;
  Micros sleep_cpu = 3.45;
  Micros cold_wake_cpu = 60.8;
  Micros nudge_cpu = 1.59;
  Micros adaptive_look = 0.41;
  Micros adaptive_late = 7.97;
  Micros adaptive_stall = 12.5;
  double adaptive_price = 0.35;
  double adaptive_loaded_late = 1.19;

  /// Of the CPU that the costs of calls belong to. Zero if they are the planned host's own.
  double cpu_speed = 1700;
  /// The factor by which all the times above but the tick may be off on the host in question.
  double doubt = 1.6;
  /// No error bar is narrower. It is set where the model failed to fit that host.
  double least_error = 0;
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
