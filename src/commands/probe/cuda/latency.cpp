// What a launch costs the host, and how late a wait ends.
#include <fmt/format.h>

#include "commands/probe/conditions.hpp"
#include "commands/probe/cuda/station.hpp"
#include "gpu/burn.hpp"
#include "gpu/cuda/timed_card.hpp"

namespace hostpace::probe {
namespace {

template <class Action>
Seconds time_of(Action action) {
  const auto start = Clock::now();
  action();
  return Clock::now() - start;
}

/// Each repeat gives the median of its trials, so that an interrupt does not count.
void add_latency(Station& station, const char* name, std::string detail, const std::function<Seconds()>& trial) {
  Conditions conditions;
  std::vector<double> medians;
  for (int repeat = 0; repeat < station.request.repeats; ++repeat) {
    std::vector<double> trials;
    const auto end = Clock::now() + station.request.time / station.request.repeats;
    do {
      trials.push_back(trial() / 1us);
    } while (Clock::now() < end);
    medians.push_back(quantile(trials, 0.5));
    sample(station.nvml, conditions);
  }
  station.result.figures.push_back(
      {Part::latency, name, "us", estimate_difference(medians), std::move(detail), conditions});
}

}  // namespace

void measure_latency(Station& station) {
  constexpr int queued = 100;
  // Long enough for the waiting thread to fall asleep.
  constexpr Duration kernel = 200us;
  const cuda::Device& device = station.device;
  const cuda::TimedCard card{station.device};
  CUstream stream = station.workloads.stream();
  const auto spinning = device.new_event(CU_EVENT_DISABLE_TIMING);
  const auto blocking = device.new_event(CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
  const auto wait_for_kernel = [&](const cuda::Owned<CUevent>& event) {
    return time_of([&] {
      card.launch_hold(stream, kernel);
      HOSTPACE_CUDA_CALL(device, cuEventRecord, event.get(), stream);
      HOSTPACE_CUDA_CALL(device, cuEventSynchronize, event.get());
    });
  };

  add_latency(station, "launch call", "the host's time to queue a kernel", [&] {
    station.workloads.finish();
    return time_of([&] {
             for (int launch = 0; launch < queued; ++launch) card.launch_hold(stream, {});
           }) /
           queued;
  });
  add_latency(station, "launch and wait", "an empty kernel, and a spinning wait", [&] {
    return time_of([&] {
      card.launch_hold(stream, {});
      station.workloads.finish();
    });
  });
  add_latency(station, "wake-up", fmt::format("what blocking adds, after a {} kernel", to_text(kernel)),
              [&] { return wait_for_kernel(blocking) - wait_for_kernel(spinning); });
}

}  // namespace hostpace::probe
