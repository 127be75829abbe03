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
  Micros launch = 4;
  Micros round_trip = 7;
  Micros kernel_gap = 1.5;
  Micros contention = 1;
  Micros cold_launch = 10;
  Micros handover = 1;
  Micros wake = 28;
  Micros deep_wake = 120;
  Micros loaded_wake = 65;
  Micros blocking_cpu = 20;
  double blocking_price = 0.8;
  double blocking_crowd_price = 1.8;
  Micros sleep_cpu = 10;
  Micros adaptive_late = 15;
  Micros adaptive_stall = 25;
  double adaptive_price = 0.4;
};

struct HostConstant {
  std::string_view name;
  double HostCosts::* member;
  bool is_time;
  std::string_view meaning;
};

/// Every member of HostCosts, the tick first.
std::span<const HostConstant> host_constants();

}  // namespace hostpace
