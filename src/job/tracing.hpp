// Giving each rank its time on its cards: from a trace of its kernels.
#pragma once

#include "job/observer.hpp"

namespace hostpace {

/// A job that has been traced stays slower, so this is only for one that is about to be ended. Returns why some rank
/// was not traced, if one was not.
std::string trace_gpu_time(JobWindow& usual, JobObserver& observer);

}  // namespace hostpace
