// Seeing a few more of a job's steps on its cards, which a trace and a timing with events both do.
#pragma once

#include <functional>

#include "job/observer.hpp"

namespace hostpace {

/// At least `least`, and enough for whole cycles of steps, as the first and the last are seen only in part.
int steps_to_see(const JobObserver& observer, int least);
/// For the slowest rank.
Duration time_of_steps(const JobWindow& usual, int steps);

/// Until the test holds for the log of each rank that still runs, or the time is up.
void await_ranks(JobObserver& observer, const JobWindow& usual, Duration limit,
                 const std::function<bool(const CallLog&)>& is_through);

/// It is given a rank's log, the times of its steps and its pattern, and answers by device.
using FindGpuTime =
    std::function<std::map<int, GpuTime>(const CallLog&, std::span<const Duration>, const StepPattern&)>;
/// By bus id, for the steps from `since` on.
std::map<std::string, GpuTime> cards_seen(const JobObserver& observer, const Rank& rank, Duration since,
                                          const FindGpuTime& find);

}  // namespace hostpace
