// Timing the work of OpenMP's threads. They spin between parallel regions, which from outside looks like work too.
#pragma once

namespace hostpace::preload {

/// Takes over the starts of regions in the libraries that have made any by now. It returns at once: a thread of its own
/// does that, as the caller may hold a lock for which a library that is being loaded waits.
void time_pools();

}  // namespace hostpace::preload
