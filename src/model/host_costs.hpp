// The constants of a host: what its driver, scheduler and idle states cost. Calibration refits them.
#pragma once

#include <span>
#include <string_view>

namespace hostpace {

/// The model's unit of time. It is a plain number, as the model multiplies times together and fits them.
using Micros = double;

/// The defaults were fitted to H100 and H200 cards in virtual machines under Linux 6.18; docs/plan.md says how.
struct HostCosts {
  Micros tick = 4000;
  Micros launch = 5.6;
  Micros queued_launch = 2.7;
  Micros synchronize = 1.7;
  Micros kernel_gap = 1.1;
  double contention = 0.56;
  Micros cold_launch = 25;
  Micros handover = 1.2;
  Micros wake = 15;
  Micros deep_wake = 74;
  Micros loaded_wake = 48;
  Micros blocking_cpu = 12;
  double blocking_price = 0.82;
  double blocking_crowd_price = 1.3;
  Micros sleep_cpu = 12;
  Micros cold_wake_cpu = 71;
  Micros nudge_cpu = 1.8;
  Micros adaptive_late = 11;
  Micros adaptive_stall = 41;
  double adaptive_price = 0.03;
  double adaptive_loaded_late = 0.9;

  /// The factor by which all the times above but the tick may be off on the host in question.
  double doubt = 1.6;
};

/// What calls cost when they come from this many cores: each then waits for locks and cache lines that another has.
HostCosts contended(HostCosts costs, int cores);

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
