// A second chance for a wake-up that did not get the core.
//
// Linux decides who runs when a thread wakes, and then not again until the next tick, milliseconds later. A helper
// thread on the same core, which only wakes and sleeps again, makes it decide anew. The helper starts when it is
// first needed, stays asleep while wake-ups succeed, and ends with the thread it helps.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

/// Nudges the calling thread's core from shortly after `due`, until disarmed. False if there can be no helper.
bool arm_nudge(Time due);
void disarm_nudge();

}  // namespace hostpace::wait
