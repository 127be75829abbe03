// What makes a job's figures less sure.
#pragma once

#include "job/profile.hpp"
#include "results/finding.hpp"

namespace hostpace {

std::vector<Finding> job_caveats(const JobProfile& profile);

}  // namespace hostpace
