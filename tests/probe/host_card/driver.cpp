#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "tests/probe/host_card/kernels.hpp"

struct CUctx_st {
  unsigned flags = 0;
};
struct CUstream_st {
  CUcontext context;
  double clock_ns = 0;
};
struct CUevent_st {
  double at_ns = 0;
};
struct CUfunc_st {
  host_card::Kernel kernel;
};

namespace {

constexpr std::size_t card_memory = 4 << 20;
CUctx_st contexts[8];
thread_local CUcontext current = nullptr;

std::string setting(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

template <class Place, class Value>
CUresult answer(Place* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

template <class Action>
CUresult done(Action action) {
  action();
  return CUDA_SUCCESS;
}

void* pointer(CUdeviceptr memory) { return reinterpret_cast<void*>(memory); }

CUresult copy(void* to, const void* from, std::size_t size, CUstream stream) {
  std::memcpy(to, from, size);
  return answer(&stream->clock_ns, stream->clock_ns + static_cast<double>(size) / host_card::bytes_per_ns);
}

}  // namespace

#define SUCCEEDS(function, ...) \
  CUresult function(__VA_ARGS__) { return CUDA_SUCCESS; }

SUCCEEDS(cuInit, unsigned)
SUCCEEDS(cuCtxGetId, CUcontext, unsigned long long*)
SUCCEEDS(cuCtxDisablePeerAccess, CUcontext)
SUCCEEDS(cuDevicePrimaryCtxRelease, CUdevice)
SUCCEEDS(cuEventSynchronize, CUevent)
SUCCEEDS(cuModuleLoadData, CUmodule*, const void*)
SUCCEEDS(cuModuleUnload, CUmodule)
SUCCEEDS(cuStreamSynchronize, CUstream)

CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuGetErrorName(CUresult, const char** name) { return answer(name, "CUDA_ERROR_OTHER"); }
CUresult cuDeviceGetCount(int* count) {
  return answer(count, setting("HOST_CARDS").empty() ? 1 : std::stoi(setting("HOST_CARDS")));
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return done([=] { std::snprintf(name, size, "Host card"); });
}
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return done([=] { std::snprintf(id, size, "0000:f%d:00.0", device); });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 3},      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 16},       {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'300'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 3'500'000}, {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 128}};
  return answer(value, values.contains(attribute) ? values.at(attribute) : 0);
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return answer(bytes, card_memory); }
CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) { return answer(free, *total = card_memory); }
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, std::size_t) {
  return answer(blocks, 2);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return answer(context, &contexts[device]); }
CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) { return answer(&contexts[device].flags, flags); }
CUresult cuCtxGetFlags(unsigned* flags) { return answer(flags, current->flags); }
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuDeviceCanAccessPeer(int* peers, CUdevice one, CUdevice other) { return answer(peers, one != other); }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned) {
  return peer == current ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* memory, std::size_t size) {
  return answer(memory, reinterpret_cast<CUdeviceptr>(std::calloc(size, 1)));
}
CUresult cuMemFree(CUdeviceptr memory) { return cuMemFreeHost(pointer(memory)); }
CUresult cuMemHostAlloc(void** memory, std::size_t size, unsigned) { return answer(memory, std::calloc(size, 1)); }
CUresult cuMemFreeHost(void* memory) {
  return done([=] { std::free(memory); });
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* mapped, void* memory, unsigned) {
  return answer(mapped, reinterpret_cast<CUdeviceptr>(memory));
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, std::size_t size, CUstream) {
  return done([=] { std::memset(pointer(to), byte, size); });
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return copy(pointer(to), from, size, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy(to, pointer(from), size, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy(pointer(to), pointer(from), size, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return answer(stream, new CUstream_st{current}); }
CUresult cuStreamDestroy(CUstream stream) {
  return done([=] { delete stream; });
}
CUresult cuEventCreate(CUevent* event, unsigned) { return answer(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) {
  return done([=] { delete event; });
}
CUresult cuEventRecord(CUevent event, CUstream stream) { return answer(&event->at_ns, stream->clock_ns); }
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return answer(milliseconds, static_cast<float>((stop->at_ns - start->at_ns) / 1e6));
}

// A memory kernel's name ends in its depth, which makes no difference here.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  static std::map<std::string, CUfunc_st> functions;
  std::string kernel = name;
  if (kernel[kernel.size() - 2] == '_') kernel.resize(kernel.size() - 2);
  std::ofstream{setting("HOST_CARD_LOG"), std::ios::app} << kernel << '\n';
  const bool broken = kernel == setting("HOST_CARD_BROKEN");
  const CUfunc_st made{broken ? [](const host_card::Call&) { return 1e6; } : host_card::kernels().at(kernel)};
  return answer(function, &functions.emplace(kernel, made).first->second);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                        unsigned, CUstream stream, void** arguments, void**) {
  if (stream->context != current) return CUDA_ERROR_INVALID_HANDLE;
  return answer(&stream->clock_ns, stream->clock_ns + function->kernel({std::uint64_t{blocks} * threads, arguments}));
}
