// Exact CPU times, from the kernel's CPU clocks.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "input/units.hpp"

namespace hostpace {

Duration thread_cpu_time(pthread_t thread);
/// Its running threads may each be up to a tick behind.
Duration process_cpu_time(pid_t process);
/// Exact, including threads that have ended.
Duration own_cpu_time();

}  // namespace hostpace
