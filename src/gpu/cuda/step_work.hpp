// A workload as a step's kernel, sized to take the cell's kernel length on an idle card.
#pragma once

#include "gpu/cuda/workloads.hpp"

namespace hostpace::cuda {

class StepWork {
 public:
  /// Checks the workload's result, and sizes it. Throws if no size takes about `length`. The card must be idle.
  StepWork(const Device& device, CUstream stream, Work work, Duration length);

  /// As much work as takes `length`. Its running time is added to the TimedState at `tally`, if there is one.
  void launch(Duration length, std::optional<CUdeviceptr> tally);

 private:
  [[nodiscard]] Seconds time_units(double units);

  Kernels kernels_;
  std::unique_ptr<Workload> workload_;
  /// Keeping a tally takes a little time, so launches that do not count keep one too.
  Owned<CUdeviceptr> spare_tally_;
  double units_per_ns_ = 0;
};

}  // namespace hostpace::cuda
