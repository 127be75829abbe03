#include "preload/kernel_trace.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "preload/hook.hpp"
#include "preload/recording.hpp"
#include "wait/background.hpp"

namespace hostpace::preload {
namespace {

// CUPTI's headers are not in every toolkit, so what is needed is declared here. These parts of its records are the
// same in every release since CUDA 9.
struct CuptiCopy {
  std::uint32_t kind;
  std::uint8_t direction;
  std::uint64_t bytes, start, end;
  std::uint32_t device;
};
struct CuptiKernel {
  std::uint32_t kind;
  std::array<std::uint32_t, 3> settings;
  std::uint64_t start, end, completed;
  std::uint32_t device;
  std::array<std::uint32_t, 15> shape;
  const char* name;
};
constexpr int cupti_copies = 1;
constexpr int cupti_concurrent_kernels = 10;
constexpr int cupti_upload = 1;
constexpr int cupti_download = 2;

constexpr std::size_t trace_buffer_bytes = 1 << 20;
constexpr std::int64_t trace_poll = 5'000'000;

constinit void* cupti = nullptr;

constinit std::int64_t clock_offset = 0;
constinit std::int64_t trace_length = 0;
constinit std::atomic<bool> has_profiler{false};

constinit bool is_tracing = false;
/// Held while CUPTI is being told something.
constinit pthread_mutex_t cupti_lock = PTHREAD_MUTEX_INITIALIZER;

template <class... Arguments>
bool cupti_call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(cupti, name));
  return function != nullptr && function(arguments...) == 0;
}

/// The copy that the program has loaded, or else one that it could load. A second copy would fight with the first.
void* open_cupti() {
  const char* loaded = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        if (std::strstr(library->dlpi_name, "/libcupti.so") == nullptr) return 0;
        *static_cast<const char**>(found) = library->dlpi_name;
        return 1;
      },
      static_cast<void*>(&loaded));
  for (const char* name : {loaded, "libcupti.so.13", "libcupti.so.12"}) {
    if (void* library = name != nullptr ? dlopen(name, RTLD_LAZY | RTLD_LOCAL) : nullptr) return library;
  }
  return nullptr;
}

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(trace_buffer_bytes));
  *size = *buffer != nullptr ? trace_buffer_bytes : 0;
  *most_records = 0;
}

template <class Activity>
void append_span(const Activity& activity, Deed deed, const void* name) {
  if (activity.start == 0 || activity.end <= activity.start) return;
  append({.start = static_cast<std::int64_t>(activity.start) + clock_offset,
          .length = static_cast<std::int64_t>(activity.end - activity.start),
          .signature = signature_of(reinterpret_cast<std::uintptr_t>(name)),
          .thread = static_cast<std::int32_t>(activity.device),
          .deed = deed});
}

using NextRecord = int (*)(std::uint8_t*, std::size_t, std::uint32_t**);
constinit NextRecord next_record = nullptr;

void take_buffer(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  for (std::uint32_t* kind = nullptr; next_record(buffer, used, &kind) == 0;) {
    if (*kind == cupti_concurrent_kernels) {
      const auto& kernel = *reinterpret_cast<CuptiKernel*>(kind);
      const bool exchanges = kernel.name != nullptr && std::strstr(kernel.name, "nccl") != nullptr;
      append_span(kernel, exchanges ? Deed::exchange_ran : Deed::kernel_ran, kernel.name);
    } else if (*kind == cupti_copies) {
      const auto& copy = *reinterpret_cast<CuptiCopy*>(kind);
      // A copy within the card is work like a kernel's.
      const bool crosses = copy.direction == cupti_upload || copy.direction == cupti_download;
      append_span(copy, crosses ? Deed::copy_ran : Deed::kernel_ran, nullptr);
    }
  }
  std::free(buffer);
}

void on_nothing() {}

void end_trace(Trace outcome) {
  pthread_mutex_lock(&cupti_lock);
  if (std::exchange(is_tracing, false)) {
    for (const int kind : {cupti_concurrent_kernels, cupti_copies}) cupti_call("cuptiActivityDisable", kind);
    constexpr std::uint32_t even_unfinished = 1;
    cupti_call("cuptiActivityFlushAll", even_unfinished);
    own_record().trace = outcome;
  }
  pthread_mutex_unlock(&cupti_lock);
}

Trace attach() {
  // Nsight's tools come in by this variable.
  if (has_profiler || std::getenv("CUDA_INJECTION64_PATH") != nullptr) return Trace::own_profiler;
  if (cupti = open_cupti(); cupti == nullptr) return Trace::no_library;
  // There can be one subscriber, so this shows a profiler that came in by another way.
  void* subscriber = nullptr;
  if (!cupti_call("cuptiSubscribe", &subscriber, on_nothing, static_cast<void*>(nullptr))) return Trace::failed;
  cupti_call("cuptiUnsubscribe", subscriber);
  next_record = reinterpret_cast<NextRecord>(dlsym(cupti, "cuptiActivityGetNextRecord"));
  std::uint64_t now = 0;
  if (next_record == nullptr || !cupti_call("cuptiGetTimestamp", &now)) return Trace::failed;
  clock_offset = record_clock() - static_cast<std::int64_t>(now);
  if (!cupti_call("cuptiActivityRegisterCallbacks", give_buffer, take_buffer) ||
      !cupti_call("cuptiActivityEnable", cupti_concurrent_kernels)) {
    return Trace::failed;
  }
  cupti_call("cuptiActivityEnable", cupti_copies);
  is_tracing = true;
  return Trace::running;
}

void* run_trace(void* /*nothing*/) {
  in_hook = true;
  pthread_mutex_lock(&cupti_lock);
  const Trace begun = own_record().trace = attach();
  pthread_mutex_unlock(&cupti_lock);
  if (begun != Trace::running) return nullptr;

  const timespec nap{0, trace_poll};
  for (const std::int64_t end = record_clock() + trace_length; record_clock() < end && !has_profiler;)
    nanosleep(&nap, nullptr);
  end_trace(Trace::done);
  return nullptr;
}

}  // namespace

void trace_kernels(std::int64_t length) {
  Trace none = Trace::none;
  if (!own_record().trace.compare_exchange_strong(none, Trace::running)) return;
  trace_length = length;
  if (!wait::start_background_thread(run_trace, nullptr, PTHREAD_CREATE_DETACHED)) own_record().trace = Trace::failed;
}

void yield_to_profiler() {
  if (record_head != nullptr && !has_profiler.exchange(true)) end_trace(Trace::own_profiler);
}

}  // namespace hostpace::preload
