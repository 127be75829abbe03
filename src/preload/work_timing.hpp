// Timing a few steps' kernels, copies and exchanges, each between events on its own stream.
//
// Unlike a trace, this leaves nothing behind that slows the program. It adds no wait and no thread: the events are
// read and destroyed inside the program's later calls, when their context is known to be alive.
#pragma once

#include <cuda.h>

#include "preload/record.hpp"

namespace hostpace::preload {

struct Bracket;

/// Call before the work is queued. `caller` shows a kernel that NCCL launches. Null if the work is not timed.
Bracket* open_bracket(const Event& work, CUstream stream, const void* caller);
/// Call after it.
void close_bracket(Bracket& bracket, CUstream stream);

/// Puts the current context's work that has ended into the record. It does not wait for the rest.
void read_brackets();
/// The contexts that have any left.
extern constinit std::atomic<int> open_timers;

}  // namespace hostpace::preload
