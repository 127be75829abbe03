// What to say to a job that is short of CPU time.
#pragma once

#include "findings/fixes.hpp"
#include "job/profile.hpp"

namespace hostpace {

/// The cure for a shortage of CPU time, whose `cause` is cores, quota or neighbours, in a job that needs `cores`.
Fix shortage_fix(Cause cause, const Observation& seen, const JobSurroundings& around, int cores);
/// The cap on thread pools, if some process has more busy threads than it has CPU time for.
std::optional<Finding> pool_finding(const Observation& seen, const JobSurroundings& around, int ranks);
/// "ffmpeg (812, 1.9 cores) and make (77, 0.3 cores)".
std::string neighbour_names(const Observation& seen);

}  // namespace hostpace
