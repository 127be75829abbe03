// Giving each rank its time on its cards, in ways that leave the job as it was: from NVML, or with CUDA events.
#pragma once

#include "job/observer.hpp"

namespace hostpace {

/// From NVML's use. Where that cannot tell the kernels from the rest, a few more steps are timed with events, which
/// slow the job only meanwhile. Returns why that failed, if it did.
std::string add_gpu_time(JobWindow& usual, JobObserver& observer);

}  // namespace hostpace
