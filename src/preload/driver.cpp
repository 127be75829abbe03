#include "preload/driver.hpp"

namespace hostpace::preload {

const Driver* driver() {
  const auto* cuda = wait::driver_functions<Driver>();
  // The newest of those that are used unchecked.
  return cuda != nullptr && cuda->cuDevicePrimaryCtxSetFlags != nullptr ? cuda : nullptr;
}

bool runs_when_queued(CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  const Driver* cuda = driver();
  return cuda != nullptr && cuda->cuStreamIsCapturing(stream, &capture) == CUDA_SUCCESS &&
         capture == CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace hostpace::preload
