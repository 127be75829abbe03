// What makes a job's figures less sure.
#pragma once

#include "job/profile.hpp"
#include "results/finding.hpp"

namespace hostpace {

/// The most that the GPUs can be busy, where copies hide so much of their kernels that the estimate means little.
std::optional<double> busy_at_most(const JobProfile& profile);

std::vector<Finding> job_caveats(const JobProfile& profile);

}  // namespace hostpace
