#include "model/host_costs.hpp"

#include <array>

namespace hostpace {

HostCosts costs_in(HostCosts costs, const Config& config, double cpu_speed) {
  const double slower = costs.slower_on(cpu_speed);
  for (Micros* cost : {&costs.launch, &costs.queued_launch, &costs.synchronize, &costs.cold_launch}) *cost *= slower;
  costs.staged_bytes_per_us = CudaCosts::staging_rate(config, cpu_speed);
  const double factor = costs.contended(config);
  for (Micros* cost : {&costs.launch, &costs.queued_launch, &costs.synchronize, &costs.cold_launch, &costs.blocking_cpu,
                       &costs.sleep_cpu, &costs.nudge_cpu})
    *cost *= factor;
  return costs;
}

std::span<const HostConstant> host_constants() {
  using C = HostCosts;
  static constexpr auto all = std::to_array<HostConstant>({
      {"tick", &C::tick, true, 4000, "how long a thread that does not sleep keeps a shared core"},
      {"launch", &C::launch, true, 5, "CPU time of a launch on an idle stream"},
      {"queued launch", &C::queued_launch, true, 3, "of each further launch or copy in the step"},
      {"synchronize", &C::synchronize, true, 2, "CPU time of the driver's wait"},
      {"kernel gap", &C::kernel_gap, true, 1, "between two queued kernels"},
      {"graph kernel gap", &C::graph_kernel_gap, true, 1, "between two kernels of a graph"},
      {"launch lock", &C::launch_lock, true, 1, "the part of a call that one process's threads make one at a time"},
      {"contention", &C::contention, false, 0.5, "the share by which calls slow down when many cores use the driver"},
      {"cold launch", &C::cold_launch, true, 10, "added to the first launch after a long wait"},
      {"handover", &C::handover, true, 1, "for a yield to pass the core to another waiter"},
      {"wake", &C::wake, true, 30, "for a blocked thread to wake after a short sleep"},
      {"deep wake", &C::deep_wake, true, 50, "added once its core has gone into a deep idle state"},
      {"loaded wake", &C::loaded_wake, true, 10, "added for it to displace a busy thread"},
      {"blocking CPU", &C::blocking_cpu, true, 20, "CPU time of a blocking wait, the driver's thread included"},
      {"blocking price", &C::blocking_price, false, 1,
       "its queueing beside one busy thread, per unit of its own CPU time"},
      {"blocking crowd price", &C::blocking_crowd_price, false, 1, "the same, for each further thread"},
      {"driver stall", &C::driver_stall, true, 5,
       "queueing of the driver's thread where every core has load, for each waiter"},
      {"sleep CPU", &C::sleep_cpu, true, 10, "CPU time of a timed sleep"},
      {"cold wake CPU", &C::cold_wake_cpu, true, 50, "added to either after a long sleep"},
      {"nudge CPU", &C::nudge_cpu, true, 5, "CPU time of the adaptive wait's help for a wake-up on a busy core"},
      {"adaptive look", &C::adaptive_look, true, 1, "added to a handover by the adaptive wait's bookkeeping"},
      {"adaptive late", &C::adaptive_late, true, 10, "how late the adaptive wait is after a long sleep"},
      {"adaptive stall", &C::adaptive_stall, true, 30, "its queueing for each competitor beyond the first"},
      {"adaptive price", &C::adaptive_price, false, 0.3, "and more, per unit of its own CPU time"},
      {"adaptive loaded late", &C::adaptive_loaded_late, false, 0.5,
       "its lateness on a busy core, per unit of the time that it watches"},
  });
  return all;
}

}  // namespace hostpace
