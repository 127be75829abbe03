// The driver's functions that the library calls on its own account.
#pragma once

#include "wait/cuda/driver.hpp"

namespace hostpace::preload {

/// All but the last two are in every driver since CUDA 11.0.
struct Driver {
  HOSTPACE_CUDA_FUNCTION(cuCtxGetCurrent);
  HOSTPACE_CUDA_FUNCTION(cuCtxGetDevice);
  HOSTPACE_CUDA_FUNCTION(cuCtxGetFlags);
  HOSTPACE_CUDA_FUNCTION(cuCtxPopCurrent);
  HOSTPACE_CUDA_FUNCTION(cuCtxPushCurrent);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetAttribute);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetPCIBusId);
  HOSTPACE_CUDA_FUNCTION(cuDevicePrimaryCtxGetState);
  HOSTPACE_CUDA_FUNCTION(cuDevicePrimaryCtxSetFlags);
  HOSTPACE_CUDA_FUNCTION(cuEventCreate);
  HOSTPACE_CUDA_FUNCTION(cuEventDestroy);
  HOSTPACE_CUDA_FUNCTION(cuEventRecord);
  HOSTPACE_CUDA_FUNCTION(cuLaunchHostFunc);
  HOSTPACE_CUDA_FUNCTION(cuPointerGetAttributes);
  HOSTPACE_CUDA_FUNCTION(cuStreamGetCtx);
  HOSTPACE_CUDA_FUNCTION(cuStreamIsCapturing);
  HOSTPACE_CUDA_FUNCTION(cuStreamQuery);
  HOSTPACE_CUDA_FUNCTION(cuStreamSynchronize);
  HOSTPACE_CUDA_FUNCTION(cuThreadExchangeStreamCaptureMode);
  /// Newer headers rename it to an ABI that older drivers lack.
  decltype(&::cuEventElapsedTime) elapsed_ms = wait::driver_function<decltype(elapsed_ms)>("cuEventElapsedTime");

  HOSTPACE_CUDA_FUNCTION(cuCtxGetId);  ///< Null before CUDA 12.0.
  /// Declared here, as older headers lack it. Null before CUDA 12.1.
  CUresult (*cuCtxSetFlags)(unsigned) = wait::driver_function<CUresult (*)(unsigned)>("cuCtxSetFlags");
};

/// Null where libcuda.so.1 lacks one of them. Call it only from a hook, when the program has loaded the driver.
const Driver* driver();

/// False for a stream that is being captured, where whatever is queued would become a part of the graph for good.
bool runs_when_queued(CUstream stream);

}  // namespace hostpace::preload
