// What a job's profile and trials say: why its GPUs idle, and what each cure is worth.
#pragma once

#include "findings/fixes.hpp"
#include "job/profile.hpp"

namespace hostpace {

/// What the GPUs wait for most. Where ranks wait for a slower one, that is `peers`.
Cause cause_of(const JobProfile& profile);

/// The verdict, a finding for each cause, the best wait, the cores and the link that it needs, and the caveats.
/// `result` has the job as it is in its first cell, if it has any.
std::vector<Finding> job_advice(const JobProfile& profile, const Result& result);

}  // namespace hostpace
