// The fake driver's devices, contexts and memory.
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "tests/fake_cuda/cards.hpp"

namespace {

/// The stack of contexts is two deep.
thread_local CUcontext beneath_current = nullptr;

template <class T, class Value>
CUresult give(T* to, Value value) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  *to = value;
  return CUDA_SUCCESS;
}

CUcontext card_at(CUdevice device) { return fake::cards().at(static_cast<std::size_t>(device)); }

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  static std::atomic_flag started;
  if (!started.test_and_set()) std::atexit([] { fake::shut_down = true; });
  return fake::cards().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) { return give(version, CUDA_VERSION); }

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : "CUDA_ERROR_OTHER";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) { return give(count, static_cast<int>(fake::cards().size())); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(size), "Fake GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* bus_id, int size, CUdevice device) {
  std::snprintf(bus_id, static_cast<std::size_t>(size), "%s", card_at(device)->bus_id.c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  return give(value, attribute == CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS ? 1 : 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return give(context, card_at(device)); }

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  fake::log("launches", card_at(device), card_at(device)->launches);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  CUcontext card = card_at(device);
  const std::scoped_lock lock{card->mutex};
  card->registered.clear();
  card->faulted = false;
  card->flags = card->device_flags = 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  fake::log("flags", card_at(device), flags);
  if (!fake::is_set("FAKE_CUDA_IGNORE_FLAGS"))
    card_at(device)->flags = card_at(device)->device_flags = flags & CU_CTX_SCHED_MASK;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  *active = 1;
  return give(flags, card_at(device)->device_flags.load());
}

extern "C" CUresult cuCtxSetFlags(unsigned flags) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  if (fake::current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  fake::current->flags = flags & CU_CTX_SCHED_MASK;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) { return give(&fake::current, context); }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, fake::current); }
CUresult cuCtxPushCurrent(CUcontext context) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  beneath_current = std::exchange(fake::current, context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) { return give(context, std::exchange(fake::current, beneath_current)); }
CUresult cuStreamGetCtx(CUstream given, CUcontext* context) {
  CUstream stream = fake::resolve(given);
  return stream != nullptr ? give(context, stream->context) : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (context == nullptr) context = fake::current;
  return context != nullptr ? give(id, context->ordinal) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return fake::current != nullptr ? give(device, fake::current->ordinal) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return fake::current != nullptr ? give(flags, fake::current->flags | CU_CTX_MAP_HOST) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuMemAlloc(CUdeviceptr* memory, std::size_t size) {
  const std::scoped_lock lock{fake::current->mutex};
  return give(memory, reinterpret_cast<CUdeviceptr>(*fake::current->allocated.insert(std::calloc(size, 1)).first));
}

/// Knows only the first byte of each allocation, and only its type.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* asked, void** answers, CUdeviceptr address) {
  if (fake::current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  const std::scoped_lock lock{fake::current->mutex};
  auto* memory = reinterpret_cast<void*>(address);
  const unsigned type = fake::current->allocated.contains(memory)    ? unsigned{CU_MEMORYTYPE_DEVICE}
                        : fake::current->registered.contains(memory) ? unsigned{CU_MEMORYTYPE_HOST}
                                                                     : 0;
  for (unsigned index = 0; index < count; ++index) {
    *static_cast<unsigned*>(answers[index]) = asked[index] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? type : 0;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory) {
  if (fake::shut_down) return CUDA_ERROR_DEINITIALIZED;
  if (CUcontext card = fake::current; card != nullptr && fake::Clock::now() < card->idle_at.load()) {
    fake::wait(card, card->idle_at, card->flags);
  }
  for (CUcontext card : fake::cards()) {
    const std::scoped_lock lock{card->mutex};
    card->allocated.erase(reinterpret_cast<void*>(memory));
  }
  std::free(reinterpret_cast<void*>(memory));
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void* memory, std::size_t /*size*/, unsigned /*flags*/) {
  const std::scoped_lock lock{fake::current->mutex};
  return fake::current->registered.insert(memory).second ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

CUresult cuMemHostAlloc(void** memory, std::size_t size, unsigned flags) {
  *memory = std::calloc(size, 1);
  return cuMemHostRegister(*memory, size, flags);
}

CUresult cuMemFreeHost(void* memory) {
  for (CUcontext card : fake::cards()) {
    const std::scoped_lock lock{card->mutex};
    card->registered.erase(memory);
  }
  std::free(memory);
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* on_device, void* memory, unsigned /*flags*/) {
  const std::scoped_lock lock{fake::current->mutex};
  if (!fake::current->registered.contains(memory)) return CUDA_ERROR_INVALID_VALUE;
  return give(on_device, reinterpret_cast<CUdeviceptr>(memory));
}
