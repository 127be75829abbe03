// The adaptive wait inside CUDA's own call.
//
// The driver waits by polling, and calls libc between two looks: it reads the clock and, if the context's flag says so,
// yields. Each such call becomes a pause of the adaptive wait. The driver so does all the looking and nothing is
// queued, which is why a wait means just what CUDA's means. To the driver, the thread has merely lost its core.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

/// These take over the driver's calls, if it is loaded. They return whether it imports that function.
bool catch_driver_yields();
bool catch_driver_clock();

/// Whether the driver's yields outside the calls announced below, as in cudaFree, are pauses too. At first they are
/// real yields.
void adapt_every_yield(bool adapts);

/// Whether the driver has been seen to yield.
bool driver_yields();

/// The calling thread learns about each numbered situation apart, and so need not learn again when one comes back.
void enter_situation(unsigned situation);

/// The calling thread has launched many kernels in a row, so a launch that waits may have found the queue full.
void note_running_ahead();

enum class CallKind : char {
  none,
  wait,    ///< It waits once, and returns at once.
  staged,  ///< It may wait several times, with work of the driver's own between and after.
  launch,  ///< It waits only for room in the queue.
};

/// Call these two around a call to the driver. `site` is as for hostpace_wait_until.
void begin_driver_call(CallKind kind, const void* site);
/// Returns how long the call took or, for a launch, how long it was seen to wait.
Time end_driver_call();

}  // namespace hostpace::wait
