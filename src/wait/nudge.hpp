// A second chance for a wake-up that did not get the core.
//
// Linux decides who runs when a thread wakes, and then not again until the next tick, milliseconds later. A helper
// thread on the same core, which only wakes and sleeps again, makes it decide anew. The helper starts when it is
// first needed, stays asleep while wake-ups succeed, and ends with the thread it helps.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

/// Sets the calling thread's alarm for `due`, and nudges its core from shortly after that, for about a millisecond
/// or until it is called again. False if there can be no helper.
bool arm_alarm_and_nudge(Time due);

/// Returns early for a signal.
void sleep_until_alarm();

/// The thread has the core, and expects to sleep again by `until`. Nudges are put off and not cancelled: a thread
/// that loses the core inside CUDA may hold a lock that every other thread needs.
void postpone_nudge(Time until);

}  // namespace hostpace::wait
