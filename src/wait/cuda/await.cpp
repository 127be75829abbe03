#include <hostpace/driver.h>

#include <optional>

#include "wait/cuda/final_event.hpp"
#include "wait/cuda/mark.hpp"
#include "wait/stream_wait.hpp"

namespace hostpace::wait {
namespace {

Progress progress_of(CUresult result) {
  if (result == CUDA_ERROR_NOT_READY) return Progress::running;
  return result == CUDA_SUCCESS ? Progress::finished : Progress::failed;
}

struct CudaStream {
  const Driver& cuda;
  CUstream stream;
  Mark mark;
  std::optional<FinalEvent> event;  ///< Queried in place of the stream, when there is no mark.

  [[nodiscard]] Progress query() const {
    if (!event) return progress_of(cuda.cuStreamQuery(stream));
    return event->get() != nullptr ? progress_of(cuda.cuEventQuery(event->get())) : Progress::failed;
  }
  bool place_mark() {
    if (!mark.place(cuda, stream)) event.emplace(cuda, stream);
    return !event;
  }
  [[nodiscard]] bool mark_written() const { return mark.written(); }
};

/// Where the host and the card take turns at managed memory (WSL, Jetson, Maxwell), only CUDA's call hands it back.
bool host_sees_results(const Driver& cuda) {
  CUdevice device = 0;
  int concurrent = 0;
  return cuda.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
         cuda.cuDeviceGetAttribute(&concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device) ==
             CUDA_SUCCESS &&
         concurrent != 0;
}

bool await_event(const Driver& cuda, CUevent event, const void* site) {
  return await_query([&] { return progress_of(cuda.cuEventQuery(event)); }, site) == Progress::finished;
}

}  // namespace
}  // namespace hostpace::wait

using namespace hostpace::wait;

[[gnu::noinline]] int hostpace_await_stream(CUstream stream, const void* site) {
  const Driver* cuda = driver();
  // Waiting for a stream that is being captured is an error, and a mark would become part of the graph.
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (cuda == nullptr || cuda->cuStreamIsCapturing(stream, &capture) != CUDA_SUCCESS ||
      capture != CU_STREAM_CAPTURE_STATUS_NONE) {
    return 0;
  }
  const bool enough = host_sees_results(*cuda);
  CudaStream waited{*cuda, stream, {}, {}};
  return await_stream(waited, site != nullptr ? site : __builtin_return_address(0)) == Progress::finished && enough;
}

[[gnu::noinline]] int hostpace_await_event(CUevent event, const void* site) {
  const Driver* cuda = driver();
  // A successful query is as good as the wait, for managed memory too.
  return cuda != nullptr && await_event(*cuda, event, site != nullptr ? site : __builtin_return_address(0));
}

[[gnu::noinline]] int hostpace_await_context(CUcontext context, const void* site) {
  const Driver* cuda = driver();
  if (cuda == nullptr) return 0;
  const FinalEvent everything{*cuda, context};
  return everything.get() != nullptr &&
         await_event(*cuda, everything.get(), site != nullptr ? site : __builtin_return_address(0));
}
