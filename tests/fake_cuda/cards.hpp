// The state behind a fake libcuda.so.1, whose cards run timed kernels as deadlines. The environment sets it up:
//
//   FAKE_CUDA_DEVICES       bus ids, comma-separated, in visible order; one card by default, and none if empty
//   FAKE_CUDA_FAULT         "DEVICE:N": that device's kernels fault from its Nth launch on
//   FAKE_CUDA_RAW_YIELD     the driver yields by a system call of its own, and not through libc
//   FAKE_CUDA_IGNORE_FLAGS  setting a device's flags succeeds and does nothing
//   FAKE_CUDA_SERIAL        a card runs one kernel at a time
//   FAKE_CUDA_LOG           a file that gets "EVENT BUS_ID DETAIL" for each flag set, and each context released
//   FAKE_CUDA_WAIT_LOG      a file that gets a line for each wait: "finished" if there was nothing left to wait for,
//                           and otherwise "spin", "yield" or "block"
//   FAKE_CUDA_PER_THREAD    each thread's default stream is its own, and not the context's
#pragma once

#include <cuda.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace fake {
using Clock = std::chrono::steady_clock;
}

struct CUctx_st {
  int ordinal = 0;
  std::string bus_id;
  std::atomic<unsigned> flags{0};
  std::atomic<unsigned> device_flags{0};  ///< What its device reports, which cuCtxSetFlags leaves alone.
  std::atomic<long> launches{0};
  std::atomic<bool> faulted{false};
  /// When the last of its streams goes idle.
  std::atomic<fake::Clock::time_point> idle_at{};
  /// The same, of the legacy stream and those that it orders.
  std::atomic<fake::Clock::time_point> blocking_idle_at{};
  CUstream legacy_stream = nullptr;

  std::mutex mutex;
  std::set<void*> registered;
  std::set<void*> allocated;
};

struct CUgraph_st {
  std::vector<std::function<CUresult(CUstream)>> launches;
  bool global = false;  ///< The mode that it was captured in.
};
struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  CUcontext context;
  std::atomic<fake::Clock::time_point> idle_at{};
  CUgraph capture = nullptr;
  bool blocking = false;                      ///< Whether work on the legacy stream is a barrier for it.
  std::deque<fake::Clock::time_point> queue;  ///< When its latest launches end. The context's mutex guards it.
};

struct CUevent_st {
  CUcontext context;
  unsigned flags;
  std::atomic<fake::Clock::time_point> due{};
};

namespace fake {

std::vector<CUcontext>& cards();
extern thread_local CUcontext current;

/// Set by the exit handler that cuInit registers. New calls on contexts, streams and events then fail with
/// CUDA_ERROR_DEINITIALIZED, while one that is already waiting goes on.
extern std::atomic<bool> shut_down;

bool is_set(const char* variable);
void log(const char* event, CUcontext card, long detail);

/// Null, and the two default streams, stand for the current context's own. Null without a context.
CUstream resolve(CUstream stream);
enum class Work { kernel, copy, exchange, mark };
void enqueue(CUstream stream, Clock::duration work, Work kind = Work::kernel);
/// Told of all work but marks as it is queued, with when it will end.
extern std::atomic<void (*)(CUcontext card, Work kind, Clock::time_point end, Clock::duration length)> tracer;
/// When the work that a wait for the stream covers has ended.
Clock::time_point end_of(CUstream stream);
/// Yields while the stream's queue is full, whatever the context's flags.
void wait_for_room(CUstream stream);

/// While a stream is captured in global mode, other threads' waits and queries fail, and spoil the graph.
extern std::atomic<int> global_captures;
extern std::atomic<bool> capture_spoilt;
extern thread_local CUstreamCaptureMode capture_mode;

/// Runs `action` on a stream that is not being captured.
template <class Action>
CUresult on_stream(CUstream given, const Action& action) {
  if (shut_down) return CUDA_ERROR_DEINITIALIZED;
  CUstream stream = resolve(given);
  if (stream == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return stream->capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : action(stream);
}

CUresult query(CUcontext card, Clock::time_point due);
/// Spins, yields or sleeps, as `flags` say. Like driver 580, it reads the clock through libc between two looks.
CUresult wait(CUcontext card, Clock::time_point due, unsigned flags);

}  // namespace fake
