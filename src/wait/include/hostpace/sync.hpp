// Replacements for the CUDA runtime's three waits, with the same arguments and results.
#pragma once

#include <hostpace/sync.h>

#include <hostpace/wait.hpp>

namespace hostpace {

HOSTPACE_INLINE cudaError_t stream_synchronize(cudaStream_t stream) { return hostpace_stream_synchronize(stream); }
HOSTPACE_INLINE cudaError_t event_synchronize(cudaEvent_t event) { return hostpace_event_synchronize(event); }
HOSTPACE_INLINE cudaError_t device_synchronize() { return hostpace_device_synchronize(); }

}  // namespace hostpace
