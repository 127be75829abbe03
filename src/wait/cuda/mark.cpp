#include "wait/cuda/mark.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <new>

namespace hostpace::wait {

/// On a cache line of its own, so that one waiter's polling does not slow another's.
struct alignas(64) MarkSlot {
  std::atomic<std::uint32_t> word{0};
  std::atomic<bool> taken{false};
  std::uint32_t last_value = 0;
};

namespace {

// Beyond these, waits query the stream instead.
constexpr std::size_t waits_per_context = 64;
constexpr std::size_t most_contexts = 64;

using Slots = std::array<MarkSlot, waits_per_context>;

/// One context's words. The memory is ours and never freed, so it can be polled whatever becomes of the context.
struct Page {
  std::atomic<CUcontext> context{nullptr};
  Slots* slots = nullptr;
  /// A handle outlives a device reset, and is reused after its context is destroyed; an id is not.
  std::atomic<unsigned long long> registered_for{~0ULL};
  std::atomic<CUdeviceptr> on_device{0};  ///< Zero if the context refused the memory.
};

constinit std::array<Page, most_contexts> pages;
pthread_mutex_t pages_mutex = PTHREAD_MUTEX_INITIALIZER;

Page* find_page(CUcontext context) {
  auto* page = std::ranges::find_if(pages, [&](const Page& candidate) { return candidate.context == context; });
  return page == pages.end() ? nullptr : page;
}

Page* add_page(CUcontext context) {
  Page* page = find_page(nullptr);
  if (page == nullptr) return nullptr;
  void* memory = mmap(nullptr, sizeof(Slots), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  // After a fork, older kernels would give this process a copy of the page, which the card does not write.
  madvise(memory, sizeof(Slots), MADV_DONTFORK);
  page->slots = new (memory) Slots;
  page->context = context;
  return page;
}

CUdeviceptr register_slots(const Driver& cuda, Slots* slots) {
  // Registering memory would otherwise invalidate a graph that any thread is capturing.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (cuda.cuThreadExchangeStreamCaptureMode(&mode) != CUDA_SUCCESS) return 0;
  CUdeviceptr on_device = 0;
  const bool mapped = cuda.cuMemHostRegister(slots, sizeof(Slots), CU_MEMHOSTREGISTER_DEVICEMAP) == CUDA_SUCCESS &&
                      cuda.cuMemHostGetDevicePointer(&on_device, slots, 0) == CUDA_SUCCESS;
  cuda.cuThreadExchangeStreamCaptureMode(&mode);
  return mapped ? on_device : 0;
}

/// The page of the current context, registered with it.
Page* page_of(const Driver& cuda, CUcontext context) {
  unsigned long long id = 0;
  if (cuda.cuCtxGetId(context, &id) != CUDA_SUCCESS) return nullptr;
  Page* page = find_page(context);
  if (page != nullptr && page->registered_for == id) return page;

  pthread_mutex_lock(&pages_mutex);
  page = find_page(context);
  if (page == nullptr) page = add_page(context);
  if (page != nullptr && page->registered_for != id) {
    page->on_device = register_slots(cuda, page->slots);
    page->registered_for = id;
  }
  pthread_mutex_unlock(&pages_mutex);
  return page;
}

/// Threads keep to the slot they had last, so they seldom try one another's.
MarkSlot* take_slot(Slots& slots) {
  static thread_local std::size_t usual = 0;
  for (std::size_t tried = 0; tried < slots.size(); ++tried, usual = (usual + 1) % slots.size()) {
    if (!slots[usual].taken.exchange(true, std::memory_order_acquire)) return &slots[usual];
  }
  return nullptr;
}

}  // namespace

Mark::~Mark() {
  if (slot_ != nullptr) slot_->taken.store(false, std::memory_order_release);
}

bool Mark::place(const Driver& cuda, CUstream stream) {
  // A program may wait for another device's stream, where this context's address would mean nothing.
  CUcontext current = nullptr;
  CUcontext owner = nullptr;
  if (cuda.cuCtxGetCurrent(&current) != CUDA_SUCCESS || cuda.cuStreamGetCtx(stream, &owner) != CUDA_SUCCESS ||
      current == nullptr || owner != current) {
    return false;
  }
  const Page* page = page_of(cuda, current);
  if (page == nullptr || page->on_device == 0) return false;
  slot_ = take_slot(*page->slots);
  if (slot_ == nullptr) return false;

  // Each use has its own value, so a write left over from an abandoned wait cannot end this one.
  value_ = ++slot_->last_value;
  const auto offset = static_cast<CUdeviceptr>(slot_ - page->slots->data()) * sizeof(MarkSlot);
  // With default flags the card fences first, so the stream's results are visible before the mark is.
  return cuda.cuStreamWriteValue32(stream, page->on_device + offset, value_, CU_STREAM_WRITE_VALUE_DEFAULT) ==
         CUDA_SUCCESS;
}

bool Mark::written() const { return slot_->word.load(std::memory_order_acquire) == value_; }

}  // namespace hostpace::wait
