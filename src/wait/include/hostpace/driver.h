/* The adaptive wait for programs on CUDA's driver API, and the base of <hostpace/sync.h>.
 *
 * Each function waits if it can, and never reports an error itself. It returns non-zero when the work has finished
 * and its results are visible. On zero, call CUDA's own wait: that finishes the job, or returns the error.
 * `site` is as for hostpace_wait_until. */
#ifndef HOSTPACE_DRIVER_H
#define HOSTPACE_DRIVER_H

#include <hostpace/wait.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUctx_st;
struct CUevent_st;
struct CUstream_st;

/* A null stream is the legacy default stream; pass CU_STREAM_PER_THREAD for the other. */
int hostpace_await_stream(struct CUstream_st* stream, const void* site);
int hostpace_await_event(struct CUevent_st* event, const void* site);
/* Covers every stream of the context; null is the current one. */
int hostpace_await_context(struct CUctx_st* context, const void* site);

#ifdef __cplusplus
}
#endif

#endif
