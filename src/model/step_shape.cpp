#include "model/step_shape.hpp"

#include <algorithm>
#include <cmath>

namespace hostpace {
namespace {

// One core's memcpy, which moves pageable memory through the driver's pinned buffers.
constexpr double staged_bytes_per_us = 10'000;
constexpr double staging_buffer_bytes = 1 << 20;
constexpr Micros copy_start = 3;
// For a kernel to start, and for its end to be seen. Throughput cannot tell it from a launch, so it is not fitted.
constexpr Micros round_trip = 4;

}  // namespace

StepShape step_shape(const Config& config, Micros link_time, double slowdown, const HostCosts& costs) {
  const bool single = config.driver == DriverKind::single;
  const Micros kernel = Microseconds{config.kernel}.count();
  const int copies = (config.upload > Bytes{} ? 1 : 0) + (config.download > Bytes{} ? 1 : 0);

  const Micros launch = costs.launch * slowdown;
  const Micros on_card = config.depth * kernel + (config.depth - 1 + copies) * costs.kernel_gap;
  const Micros cold = costs.cold_launch * coldness(on_card);
  const int calls = (config.graphs ? 1 : config.depth) + copies;

  StepShape step{.host = Microseconds{config.host_work}.count() * slowdown,
                 .issue = cold + launch + (calls - 1) * costs.queued_launch * slowdown,
                 .spread = kernel * config.jitter * std::sqrt(config.depth)};
  Micros copying = link_time + copies * copy_start;
  if (config.host_memory == HostMemory::pageable && copies > 0) {
    // The CPU fills one buffer while the link empties another, so only the first buffer's worth of the quicker counts.
    const auto bytes = static_cast<double>(config.upload.count + config.download.count);
    const Micros staging = bytes / staged_bytes_per_us * slowdown;
    const double unhidden = std::min(1.0, copies * staging_buffer_bytes / bytes);
    step.host += staging;
    copying -= std::min(staging, link_time) * (1 - unhidden);
  }
  // Launches overlap the kernels before them, unless those are the shorter.
  step.away = round_trip + std::max(cold + launch + on_card + copying, step.issue + kernel);
  if (config.wait != WaitMode::adaptive) {
    step.away += costs.synchronize;
    step.issue += costs.synchronize;
  }
  if (single) step.host += (config.gpus - 1) * step.cpu();
  return step;
}

}  // namespace hostpace
