/* Replacements for the CUDA runtime's three waits, with the same arguments and results.
 *
 * They are inline so that each calling line gets its own history, and so that errors come from the program's own
 * copy of the runtime, which also remembers them for cudaGetLastError. */
#ifndef HOSTPACE_SYNC_H
#define HOSTPACE_SYNC_H

#include <cuda_runtime_api.h>
#include <hostpace/driver.h>
#include <stddef.h>

#define HOSTPACE_INLINE static inline __attribute__((always_inline))

HOSTPACE_INLINE cudaError_t hostpace_stream_synchronize(cudaStream_t stream) {
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(__CUDA_API_PER_THREAD_DEFAULT_STREAM)
  if (!stream) stream = cudaStreamPerThread;
#endif
  return hostpace_await_stream(stream, NULL) ? cudaSuccess : cudaStreamSynchronize(stream);
}

HOSTPACE_INLINE cudaError_t hostpace_event_synchronize(cudaEvent_t event) {
  return hostpace_await_event(event, NULL) ? cudaSuccess : cudaEventSynchronize(event);
}

/* Always ends with CUDA's call, which programs rely on to flush device printf. */
HOSTPACE_INLINE cudaError_t hostpace_device_synchronize(void) {
  hostpace_await_context(NULL, NULL);
  return cudaDeviceSynchronize();
}

#endif
