#include "commands/probe/cuda/station.hpp"

#include <algorithm>

#include "commands/probe/conditions.hpp"

extern "C" const unsigned char hostpace_ceilings_fatbin[];

namespace hostpace::probe {
namespace {

cuda::Device& bound(cuda::Device& device) {
  device.bind();
  return device;
}

}  // namespace

Estimate Timing::rate(double amount) const {
  return estimate_mean(mapped(repeats, [=](Seconds taken) { return amount / (taken / 1ns); }));
}

Estimate Timing::microseconds() const {
  return estimate_mean(mapped(repeats, [](Seconds taken) { return taken / 1us; }));
}

Station::Station(cuda::Device& card, const Request& asked, CardResult& figures)
    : device(bound(card)),
      request(asked),
      result(figures),
      nvml(NvmlCard::find(card.card().bus_id)),
      stream_(card.new_stream()),
      start_(card.new_event(CU_EVENT_DEFAULT)),
      stop_(card.new_event(CU_EVENT_DEFAULT)),
      workloads(cuda::workload_kernels(card, stream_.get())),
      ceilings(card, stream_.get(), hostpace_ceilings_fatbin) {}

// The first launch is not timed. It keeps the card busy while the others are queued.
Seconds Station::time_batch(const Launch& launch, std::int64_t count, Conditions* conditions) const {
  launch();
  HOSTPACE_CUDA_CALL(device, cuEventRecord, start_.get(), stream_.get());
  for (std::int64_t done = 0; done < count; ++done) launch();
  HOSTPACE_CUDA_CALL(device, cuEventRecord, stop_.get(), stream_.get());
  if (conditions != nullptr) sample(nvml, *conditions);
  HOSTPACE_CUDA_CALL(device, cuEventSynchronize, stop_.get());
  float milliseconds = 0;
  HOSTPACE_CUDA_CALL(device, elapsed_ms, &milliseconds, start_.get(), stop_.get());
  return 1ms * double{milliseconds} / count;
}

Seconds Station::best_of_few(const Launch& launch) const {
  constexpr int launches = 2;
  return std::min(time_batch(launch, launches, nullptr), time_batch(launch, launches, nullptr));
}

Timing Station::time(const Launch& launch, double share) const {
  // Long repeats are made of batches, so that the conditions are sampled all through.
  constexpr Seconds longest_batch = 50ms;
  const Seconds repeat = request.time * share / request.repeats;
  const Seconds once = std::max<Seconds>(time_batch(launch, 1, nullptr), 1us);
  const auto batches = std::llround(std::ceil(repeat / std::max(once, longest_batch)));
  const auto count = std::max(std::llround(repeat / batches / once), 1LL);
  Timing timing;
  for (int done = 0; done < request.repeats; ++done) {
    Seconds total{};
    for (int batch = 0; batch < batches; ++batch) total += time_batch(launch, count, &timing.conditions);
    timing.repeats.push_back(total / batches);
  }
  return timing;
}

}  // namespace hostpace::probe
