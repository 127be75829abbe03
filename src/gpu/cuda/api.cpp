#include "gpu/cuda/api.hpp"

#include <fmt/format.h>

#include <array>

namespace hostpace::cuda {
namespace {

std::string error_name(CUresult result) {
  const char* name = nullptr;
  api().cuGetErrorName(result, &name);
  return fmt::format("{} ({})", name != nullptr ? name : "an unknown error", static_cast<int>(result));
}

}  // namespace

const Api& api() {
  static const Api functions;
  return functions;
}

Device::Device(int ordinal) : ordinal_(ordinal) {
  std::array<char, 256> name{};
  std::array<char, 32> bus_id{};
  HOSTPACE_CUDA_CALL(*this, cuDeviceGet, &handle_, ordinal);
  HOSTPACE_CUDA_CALL(*this, cuDeviceGetName, name.data(), name.size(), handle_);
  HOSTPACE_CUDA_CALL(*this, cuDeviceGetPCIBusId, bus_id.data(), bus_id.size(), handle_);
  card_ = {name.data(), lower_case(bus_id.data())};
}

int Device::attribute(CUdevice_attribute which) const {
  int value = 0;
  HOSTPACE_CUDA_CALL(*this, cuDeviceGetAttribute, &value, which, handle_);
  return value;
}

void Device::fail(CUresult result, std::string_view call) const {
  throw std::runtime_error(
      fmt::format("{} failed on device {} ({}, {}): {}", call, ordinal_, card_.name, card_.bus_id, error_name(result)));
}

void Device::bind() {
  if (context_ == nullptr) {
    HOSTPACE_CUDA_CALL(*this, cuDevicePrimaryCtxRetain, &context_, handle_);
    retained_ = {handle_, api().cuDevicePrimaryCtxRelease};
  }
  HOSTPACE_CUDA_CALL(*this, cuCtxSetCurrent, context_);
}

Owned<CUstream> Device::new_stream() const {
  CUstream stream = nullptr;
  HOSTPACE_CUDA_CALL(*this, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return {stream, api().cuStreamDestroy};
}

Owned<CUevent> Device::new_event(unsigned flags) const {
  CUevent event = nullptr;
  HOSTPACE_CUDA_CALL(*this, cuEventCreate, &event, flags);
  return {event, api().cuEventDestroy};
}

Owned<CUdeviceptr> Device::allocate(Bytes size) const {
  CUdeviceptr memory = 0;
  HOSTPACE_CUDA_CALL(*this, cuMemAlloc, &memory, size.count);
  return {memory, api().cuMemFree};
}

Owned<void*> Device::allocate_pinned(Bytes size) const {
  void* memory = nullptr;
  HOSTPACE_CUDA_CALL(*this, cuMemHostAlloc, &memory, size.count, CU_MEMHOSTALLOC_DEVICEMAP);
  return {memory, api().cuMemFreeHost};
}

Owned<CUmodule> Device::load(const unsigned char* fatbin) const {
  CUmodule module = nullptr;
  HOSTPACE_CUDA_CALL(*this, cuModuleLoadData, &module, fatbin);
  return {module, api().cuModuleUnload};
}

CUfunction Device::function(const Owned<CUmodule>& module, const char* name) const {
  CUfunction function = nullptr;
  HOSTPACE_CUDA_CALL(*this, cuModuleGetFunction, &function, module.get(), name);
  return function;
}

std::vector<Device> visible_devices() {
  if (api().cuInit == nullptr) throw NoGpu{"no NVIDIA driver was found"};
  // A function that came with CUDA 12.
  if (wait::driver_symbol("cuCtxGetId") == nullptr)
    throw std::runtime_error("the NVIDIA driver is too old; hostpace needs 525 (CUDA 12) or later");
  const CUresult started = api().cuInit(0);
  int count = 0;
  if (started == CUDA_ERROR_STUB_LIBRARY) throw NoGpu{"only a stub of the NVIDIA driver was found"};
  if (started != CUDA_SUCCESS && started != CUDA_ERROR_NO_DEVICE) {
    throw std::runtime_error("cuInit failed: " + error_name(started) + "; --backend emulated needs no GPU");
  }
  if (started != CUDA_SUCCESS || api().cuDeviceGetCount(&count) != CUDA_SUCCESS || count == 0)
    throw NoGpu{"CUDA sees no GPU"};

  std::vector<Device> devices;
  devices.reserve(static_cast<std::size_t>(count));
  for (int ordinal = 0; ordinal < count; ++ordinal) devices.emplace_back(ordinal);
  return devices;
}

std::string driver_version() {
  int version = 0;
  api().cuDriverGetVersion(&version);
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace hostpace::cuda
