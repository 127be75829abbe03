// The calling thread's history for each place that it waits from.
#pragma once

#include "wait/history.hpp"

namespace hostpace::wait {

/// A thread remembers a fixed number of sites; a new one replaces the one unused for longest.
History& history_of(const void* site);

}  // namespace hostpace::wait
