// Timing the work of OpenMP's threads. They spin between parallel regions, which from outside looks like work too.
#pragma once

namespace hostpace::preload {

/// Takes over GOMP_parallel in the libraries that have called it by now. It returns at once: a thread of its own does
/// that, as the caller may hold a lock for which a library that is being loaded waits.
void time_pools();

}  // namespace hostpace::preload
