// The driver calls that hostpace makes, with errors that name the call and the device.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/backend.hpp"
#include "wait/cuda/driver.hpp"

/// Calls a function of the driver for a `device`, and throws if it fails.
#define HOSTPACE_CUDA_CALL(device, function, ...) \
  (device).check(::hostpace::cuda::api().function(__VA_ARGS__), #function)

namespace hostpace::cuda {

struct Api {
  HOSTPACE_CUDA_FUNCTION(cuCtxDisablePeerAccess);
  HOSTPACE_CUDA_FUNCTION(cuCtxEnablePeerAccess);
  HOSTPACE_CUDA_FUNCTION(cuCtxGetFlags);
  HOSTPACE_CUDA_FUNCTION(cuCtxSetCurrent);
  HOSTPACE_CUDA_FUNCTION(cuDeviceCanAccessPeer);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGet);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetAttribute);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetCount);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetName);
  HOSTPACE_CUDA_FUNCTION(cuDeviceGetPCIBusId);
  HOSTPACE_CUDA_FUNCTION(cuDevicePrimaryCtxRelease);
  HOSTPACE_CUDA_FUNCTION(cuDevicePrimaryCtxRetain);
  HOSTPACE_CUDA_FUNCTION(cuDevicePrimaryCtxSetFlags);
  HOSTPACE_CUDA_FUNCTION(cuDeviceTotalMem);
  HOSTPACE_CUDA_FUNCTION(cuDriverGetVersion);
  HOSTPACE_CUDA_FUNCTION(cuEventCreate);
  HOSTPACE_CUDA_FUNCTION(cuEventDestroy);
  HOSTPACE_CUDA_FUNCTION(cuEventRecord);
  HOSTPACE_CUDA_FUNCTION(cuEventSynchronize);
  HOSTPACE_CUDA_FUNCTION(cuGetErrorName);
  HOSTPACE_CUDA_FUNCTION(cuGraphDestroy);
  HOSTPACE_CUDA_FUNCTION(cuGraphExecDestroy);
  HOSTPACE_CUDA_FUNCTION(cuGraphInstantiateWithFlags);
  HOSTPACE_CUDA_FUNCTION(cuGraphLaunch);
  HOSTPACE_CUDA_FUNCTION(cuInit);
  HOSTPACE_CUDA_FUNCTION(cuLaunchKernel);
  HOSTPACE_CUDA_FUNCTION(cuMemAlloc);
  HOSTPACE_CUDA_FUNCTION(cuMemFree);
  HOSTPACE_CUDA_FUNCTION(cuMemFreeHost);
  HOSTPACE_CUDA_FUNCTION(cuMemGetInfo);
  HOSTPACE_CUDA_FUNCTION(cuMemHostAlloc);
  HOSTPACE_CUDA_FUNCTION(cuMemHostGetDevicePointer);
  HOSTPACE_CUDA_FUNCTION(cuMemcpyDtoDAsync);
  HOSTPACE_CUDA_FUNCTION(cuMemcpyDtoHAsync);
  HOSTPACE_CUDA_FUNCTION(cuMemcpyHtoDAsync);
  HOSTPACE_CUDA_FUNCTION(cuMemcpyPeerAsync);
  HOSTPACE_CUDA_FUNCTION(cuMemsetD8Async);
  HOSTPACE_CUDA_FUNCTION(cuModuleGetFunction);
  HOSTPACE_CUDA_FUNCTION(cuModuleLoadData);
  HOSTPACE_CUDA_FUNCTION(cuModuleUnload);
  HOSTPACE_CUDA_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  HOSTPACE_CUDA_FUNCTION(cuStreamBeginCapture);
  HOSTPACE_CUDA_FUNCTION(cuStreamCreate);
  HOSTPACE_CUDA_FUNCTION(cuStreamDestroy);
  HOSTPACE_CUDA_FUNCTION(cuStreamEndCapture);
  HOSTPACE_CUDA_FUNCTION(cuStreamQuery);
  HOSTPACE_CUDA_FUNCTION(cuStreamSynchronize);
  HOSTPACE_CUDA_FUNCTION(cuStreamWaitEvent);

  /// By its first name: cuda.h asks for a later version, which drivers before CUDA 12.8 lack.
  using ElapsedTime = CUresult (*)(float*, CUevent, CUevent);
  ElapsedTime elapsed_ms = wait::driver_function<ElapsedTime>("cuEventElapsedTime");
};

const Api& api();

/// Owns one of the driver's handles.
template <class Handle>
class Owned {
 public:
  using Release = CUresult (*)(Handle);
  Owned() = default;
  Owned(Handle handle, Release release) : handle_(handle), release_(release) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(release_, other.release_);
    return *this;
  }
  ~Owned() {
    if (release_ != nullptr) release_(handle_);
  }
  [[nodiscard]] Handle get() const { return handle_; }

 private:
  Handle handle_{};
  Release release_ = nullptr;
};

/// One card, and its primary context once `bind` has been called. What it makes belongs to that context.
class Device {
 public:
  explicit Device(int ordinal);

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] CUdevice handle() const { return handle_; }
  /// Null until `bind` has been called.
  [[nodiscard]] CUcontext context() const { return context_; }
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  void check(CUresult result, std::string_view call) const {
    if (result != CUDA_SUCCESS) fail(result, call);
  }

  /// Makes its context the calling thread's. The first call creates it, and must not race with another.
  void bind();

  [[nodiscard]] Owned<CUstream> new_stream() const;
  [[nodiscard]] Owned<CUevent> new_event(unsigned flags) const;
  [[nodiscard]] Owned<CUdeviceptr> allocate(Bytes size) const;
  /// Pinned, and mapped for the card.
  [[nodiscard]] Owned<void*> allocate_pinned(Bytes size) const;
  [[nodiscard]] Owned<CUmodule> load(const unsigned char* fatbin) const;
  [[nodiscard]] CUfunction function(const Owned<CUmodule>& module, const char* name) const;

 private:
  [[noreturn]] void fail(CUresult result, std::string_view call) const;

  int ordinal_;
  CUdevice handle_ = 0;
  Card card_;
  CUcontext context_ = nullptr;
  Owned<CUdevice> retained_;
};

/// Starts the driver. Throws NoGpu when there is none, or it shows no card.
std::vector<Device> visible_devices();

/// "13.0": the newest CUDA that the driver supports.
std::string driver_version();

}  // namespace hostpace::cuda
