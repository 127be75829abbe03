// How much of a step a GPU spends on kernels, copies and exchanges. Pure.
#pragma once

#include <map>

#include "input/named.hpp"
#include "job/step_counts.hpp"

namespace hostpace {

/// What that is known from, best first.
HOSTPACE_NAMED_ENUM(BusyMethod, trace, events, nvml, waits)
/// For a heading or a remark: "estimated from NVML".
std::string method_text(BusyMethod method);

/// For one step of one process. Each time leaves out what overlaps those before it.
struct GpuTime {
  BusyMethod method = BusyMethod::waits;
  Seconds kernels{};
  Seconds exchanges{};
  Seconds copies{};
  /// Between kernels that were already queued. No host could shorten it.
  Seconds gaps{};
  double kernel_count = 0;
  /// The copies' whole time, overlapped or not.
  Seconds copying{};
  /// How far `kernels` may be out either way, where copies hide them from NVML.
  Seconds doubt{};
};

/// For each device in a trace. `times` are when the process's steps began while it was traced. They come in bursts of
/// `cycle`, so only whole cycles count, and a device whose trace holds none is left out.
std::map<int, GpuTime> gpu_time_from_trace(Events trace, std::span<const Duration> times, int cycle = 1);

/// The same for work that was timed between events, in the order of its calls.
std::map<int, GpuTime> gpu_time_from_events(Events timed, std::span<const Duration> times, const StepPattern& pattern,
                                            bool shares_card);

/// From NVML's share of time with a kernel or a copy, if known, and otherwise from the waits. `link_gbps` is for pinned
/// copies.
GpuTime gpu_time_estimated(const StepCounts& counts, std::optional<double> utilisation, double link_gbps);
/// Whether that estimate may take copies or exchanges for kernels, or kernels for copies.
bool is_in_doubt(const GpuTime& estimated, const StepCounts& counts);
/// Events are least sure of brief kernels, so they are kept to what NVML's use in a step allows.
GpuTime within_use(GpuTime timed, Seconds use);

}  // namespace hostpace
