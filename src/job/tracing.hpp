// Giving each rank its time on its cards: from NVML, from events around its work, or from a trace of its kernels.
#pragma once

#include "job/observer.hpp"

namespace hostpace {

/// From NVML's use. Where that cannot tell the kernels from the rest, a few more steps are timed with events, which
/// slow the job only meanwhile.
void add_gpu_time(JobWindow& usual, JobObserver& observer);

/// A job that has been traced stays slower, so this is only for one that is about to be ended. Returns why some rank
/// was not traced, if one was not.
std::string trace_gpu_time(JobWindow& usual, JobObserver& observer);

}  // namespace hostpace
