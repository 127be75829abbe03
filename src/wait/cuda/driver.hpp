// CUDA's driver, loaded at run time so that programs start without one.
#pragma once

#include <cuda.h>

// cuda.h renames most functions to their current ABI (cuMemAlloc is cuMemAlloc_v2). These expand the name first,
// so that a member's type, its name and the symbol looked up always agree.
#define HOSTPACE_CUDA_TEXT(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define HOSTPACE_CUDA_FUNCTION(name) \
  decltype(&::name) name = ::hostpace::wait::driver_function<decltype(&::name)>(HOSTPACE_CUDA_TEXT(name))
// NOLINTEND(bugprone-macro-parentheses)

namespace hostpace::wait {

/// Null when there is no driver, or it lacks the symbol.
void* driver_symbol(const char* name);

template <class Function>
Function driver_function(const char* name) {
  return reinterpret_cast<Function>(driver_symbol(name));
}

/// The calls for waiting by events. All but the last are in every driver since CUDA 11.0.
struct EventDriver {
  HOSTPACE_CUDA_FUNCTION(cuCtxGetCurrent);
  HOSTPACE_CUDA_FUNCTION(cuCtxGetDevice);
  HOSTPACE_CUDA_FUNCTION(cuCtxSetCurrent);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetAttribute);
  HOSTPACE_CUDA_FUNCTION(cuEventCreate);
  HOSTPACE_CUDA_FUNCTION(cuEventDestroy);
  HOSTPACE_CUDA_FUNCTION(cuEventQuery);
  HOSTPACE_CUDA_FUNCTION(cuEventRecord);
  HOSTPACE_CUDA_FUNCTION(cuStreamGetCtx);
  HOSTPACE_CUDA_FUNCTION(cuStreamIsCapturing);
  HOSTPACE_CUDA_FUNCTION(cuThreadExchangeStreamCaptureMode);

  /// Declared here, as older headers lack it. Null before driver 555 (CUDA 12.5).
  using RecordContext = CUresult (*)(CUcontext, CUevent);
  RecordContext cuCtxRecordEvent = driver_function<RecordContext>("cuCtxRecordEvent");
};

/// And for waiting by marks.
struct Driver : EventDriver {
  HOSTPACE_CUDA_FUNCTION(cuCtxGetId);
  HOSTPACE_CUDA_FUNCTION(cuMemHostGetDevicePointer);
  HOSTPACE_CUDA_FUNCTION(cuMemHostRegister);
  HOSTPACE_CUDA_FUNCTION(cuStreamQuery);
  HOSTPACE_CUDA_FUNCTION(cuStreamWriteValue32);
};

/// Null without a driver of CUDA 12 or later.
const Driver* driver();

}  // namespace hostpace::wait
