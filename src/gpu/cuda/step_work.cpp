#include <fmt/format.h>

#include <algorithm>

#include "experiment/demand.hpp"
#include "gpu/cuda/workloads.hpp"

namespace hostpace::cuda {
namespace {

// Time is not quite in proportion to size, as a kernel takes time to start and runs in waves.
constexpr int sizing_rounds = 8;
constexpr double close_enough = 1.02;
constexpr double too_far = 1.25;

std::unique_ptr<Workload> workload_for(Work work, Kernels& kernels) {
  if (work == Work::stream_fp64) return std::make_unique<StreamWorkload>(kernels);
  if (work == Work::ntt) return std::make_unique<NttWorkload>(kernels);
  return std::make_unique<PermutationsWorkload>(kernels, usual_items);
}

std::uint32_t whole_units(double units) { return static_cast<std::uint32_t>(std::clamp<double>(units, 1, most_units)); }

}  // namespace

StepWork::StepWork(const Device& device, CUstream stream, Work work, Duration length)
    : kernels_(workload_kernels(device, stream)),
      workload_(workload_for(work, kernels_)),
      spare_tally_(device.allocate({sizeof(TimedState)})) {
  workload_->check();
  const auto miss = [&](Seconds taken) { return std::max(taken / length, length / taken); };
  Seconds nearest = Seconds::max();
  double units = workload_->usual_units();
  for (int round = 0; round < sizing_rounds && miss(nearest) > close_enough; ++round) {
    const Seconds taken = std::min(time_units(units), time_units(units));
    if (miss(taken) < miss(nearest)) {
      nearest = taken;
      units_per_ns_ = units / static_cast<double>(length.count());
    }
    units = whole_units(units * (length / taken));
  }
  if (miss(nearest) > too_far) {
    throw std::runtime_error(fmt::format("no size of {} takes about {} on {}; the nearest took {}", name_of(work),
                                         to_text(length), device.card().name, rounded(nearest)));
  }
}

Seconds StepWork::time_units(double units) {
  kernels_.set(spare_tally_.get(), {sizeof(TimedState)}, 0);
  workload_->launch(whole_units(units), spare_tally_.get());
  return std::max(Duration{kernels_.read<TimedState>(spare_tally_.get()).front().busy_ns}, 1ns);
}

void StepWork::launch(Duration length, std::optional<CUdeviceptr> tally) {
  workload_->launch(whole_units(std::round(units_per_ns_ * static_cast<double>(length.count()))),
                    tally.value_or(spare_tally_.get()));
}

}  // namespace hostpace::cuda
