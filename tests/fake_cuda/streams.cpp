// The fake driver's streams, events, kernels and graphs.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "kernels/timed.hpp"
#include "tests/fake_cuda/cards.hpp"

struct CUfunc_st {
  bool timed;
};

namespace {

using fake::on_stream;

constexpr double copy_bytes_per_ns = 10;

bool faults(CUcontext card, long launch) {
  static const char* const setting = std::getenv("FAKE_CUDA_FAULT");
  int device = -1;
  long from = 0;
  return setting != nullptr && std::sscanf(setting, "%d:%ld", &device, &from) == 2 && device == card->ordinal &&
         launch >= from;
}

CUresult run_kernel(CUstream stream, std::uint64_t length_ns) {
  if (stream->context != fake::current) return CUDA_ERROR_INVALID_HANDLE;
  if (faults(stream->context, ++stream->context->launches)) stream->context->faulted = true;
  fake::wait_for_room(stream);
  fake::enqueue(stream, std::chrono::nanoseconds{length_ns});
  return CUDA_SUCCESS;
}

/// Any kernel but "timed" runs for as many nanoseconds as its first argument says.
std::function<CUresult(CUstream)> bind_launch(CUfunction function, void** arguments) {
  if (!function->timed) {
    return
        [length = *static_cast<std::uint64_t*>(arguments[0])](CUstream stream) { return run_kernel(stream, length); };
  }
  return [shape = *static_cast<hostpace::TimedShape*>(arguments[0]),
          state = *static_cast<hostpace::TimedState**>(arguments[1]),
          counts = *static_cast<int*>(arguments[2])](CUstream stream) {
    const std::uint64_t length = hostpace::timed_length_ns(shape, state->launches++);
    if (counts != 0) state->busy_ns += length;
    return run_kernel(stream, length);
  };
}

CUresult copy_on(CUstream given, void* to, const void* from, std::size_t size, const void* host) {
  return on_stream(given, [&](CUstream stream) {
    std::memcpy(to, from, size);
    fake::enqueue(stream, std::chrono::nanoseconds{static_cast<long>(static_cast<double>(size) / copy_bytes_per_ns)},
                  fake::Work::copy);
    CUdeviceptr mapped = 0;
    const bool pageable = cuMemHostGetDevicePointer(&mapped, const_cast<void*>(host), 0) != CUDA_SUCCESS;
    return pageable && host == to ? fake::wait(stream->context, fake::end_of(stream), stream->context->flags)
                                  : CUDA_SUCCESS;
  });
}

template <class T>
CUresult create(T** handle, T* made) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  *handle = made;
  return CUDA_SUCCESS;
}

template <class T>
CUresult destroy(T* handle) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  delete handle;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* /*image*/) { return create<CUmod_st>(module, nullptr); }
CUresult cuModuleUnload(CUmodule /*module*/) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  static std::mutex mutex;
  static auto* const functions = new std::map<std::string, CUfunc_st>;
  const std::scoped_lock lock{mutex};
  return create(function, &functions->try_emplace(name, CUfunc_st{std::strcmp(name, "timed") == 0}).first->second);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return create(stream, new CUstream_st{.context = fake::current, .blocking = flags != CU_STREAM_NON_BLOCKING});
}
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }

CUresult cuStreamQuery(CUstream given) {
  return on_stream(given, [](CUstream stream) { return fake::query(stream->context, fake::end_of(stream)); });
}

CUresult cuStreamSynchronize(CUstream given) {
  return on_stream(
      given, [](CUstream stream) { return fake::wait(stream->context, fake::end_of(stream), stream->context->flags); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned /*grid_x*/, unsigned /*grid_y*/, unsigned /*grid_z*/,
                        unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared_bytes*/,
                        CUstream given, void** arguments, void** /*extra*/) {
  CUstream stream = fake::resolve(given);
  if (stream == nullptr || stream->capture == nullptr) return on_stream(given, bind_launch(function, arguments));
  stream->capture->launches.push_back(bind_launch(function, arguments));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return copy_on(stream, reinterpret_cast<void*>(to), from, size, from);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy_on(stream, to, reinterpret_cast<void*>(from), size, to);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) { return create(event, new CUevent_st{fake::current, flags}); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }
CUresult cuEventQuery(CUevent event) { return fake::query(event->context, event->due); }

CUresult cuEventRecord(CUevent event, CUstream given) {
  return on_stream(given, [&](CUstream stream) {
    if (event->context != stream->context) return CUDA_ERROR_INVALID_HANDLE;
    if (stream == stream->context->legacy_stream) fake::enqueue(stream, {});
    event->due = std::max(fake::end_of(stream), fake::Clock::now());
    return CUDA_SUCCESS;
  });
}

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  *milliseconds = std::chrono::duration<float, std::milli>{stop->due.load() - start->due.load()}.count();
  return fake::query(stop->context, std::max(start->due.load(), stop->due.load()));
}

/// The context's flag makes it yield, but only its own makes it block.
CUresult cuEventSynchronize(CUevent event) {
  const bool blocks = (event->flags & CU_EVENT_BLOCKING_SYNC) != 0;
  return fake::wait(event->context, event->due,
                    blocks ? unsigned{CU_CTX_SCHED_BLOCKING_SYNC} : event->context->flags & CU_CTX_SCHED_YIELD);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(fake::capture_mode, *mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream given, CUstreamCaptureStatus* status) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  CUstream stream = fake::resolve(given);
  if (stream == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *status = stream->capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  const bool global = mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  if (global) ++fake::global_captures;
  return create(&stream->capture, new CUgraph_st{.global = global});
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  *graph = std::exchange(stream->capture, nullptr);
  if (!(*graph)->global) return CUDA_SUCCESS;
  --fake::global_captures;
  return fake::capture_spoilt.exchange(false) ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}
CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { return destroy(graph); }

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return create(executable, new CUgraphExec_st{*graph});
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream given) {
  for (const auto& launch : graph->launches) {
    if (const CUresult result = on_stream(given, launch); result != CUDA_SUCCESS) return result;
  }
  return CUDA_SUCCESS;
}
