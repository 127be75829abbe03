#include "wrap/waiting.hpp"

#include <hostpace/driver.h>

#include <bit>
#include <ctime>
#include <utility>

#include "wrap/driver.hpp"
#include "wrap/flags.hpp"
#include "wrap/process.hpp"

namespace hostpace::wrap {
namespace {

constinit std::atomic<int> captures{0};

/// What a thread has done since its last wait.
struct Step {
  std::uint64_t signature = 0;
  Duration first_launch{};
  Duration last_wait_end{};
};
constinit thread_local Step step;

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return (std::rotl(hash, 5) ^ value) * golden_ratio;
}

std::uint64_t mixed(std::uint64_t hash, const void* address) {
  return mixed(hash, reinterpret_cast<std::uintptr_t>(address));
}

/// A runtime makes all its waits from one address. The stack's depth tells its callers apart, and what was launched
/// tells apart the lines of an interpreted program.
const void* site_of(const Call& call) {
  return reinterpret_cast<const void*>(mixed(mixed(std::exchange(step.signature, 0), call.caller), &call) | 1);
}

void wait_adaptively(Counter kind, void* target, const void* site) {
  if (kind == Counter::event_waits) {
    hostpace_await_event(static_cast<CUevent>(target), site);
  } else if (kind == Counter::context_waits) {
    hostpace_await_context(static_cast<CUcontext>(target), site);
  } else {
    hostpace_await_stream(static_cast<CUstream>(target), site);
  }
}

bool record_after(const Driver& cuda, Counter kind, void* target, CUevent event) {
  if (kind != Counter::context_waits) return cuda.cuEventRecord(event, static_cast<CUstream>(target)) == CUDA_SUCCESS;
  auto* context = static_cast<CUcontext>(target);
  if (context == nullptr) cuda.cuCtxGetCurrent(&context);
  return cuda.cuCtxRecordEvent != nullptr && cuda.cuCtxRecordEvent(context, event) == CUDA_SUCCESS;
}

bool block_on_event(const Driver& cuda, Counter kind, void* target) {
  // The program's own events were given the flag when they were made.
  if (kind == Counter::event_waits) return true;
  CUevent event = nullptr;
  if (cuda.cuEventCreate(&event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return false;
  const bool recorded = record_after(cuda, kind, target, event);
  if (recorded) cuda.cuEventSynchronize(event);
  cuda.cuEventDestroy(event);
  return recorded;
}

/// False when the wait is left as the program had it.
bool wait_as_chosen(Counter kind, void* target, const void* site) {
  const Mode mode = process().mode;
  const Driver* cuda = driver();
  if (mode == Mode::off) return true;
  if (cuda == nullptr) return false;
  if (mode != Mode::adaptive && mode != Mode::blocking_event) return flags_hold();
  if (captures > 0) return false;

  // Another thread may begin a capture meanwhile, which would forbid these calls, and be spoilt by them.
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (cuda->cuThreadExchangeStreamCaptureMode(&capture_mode) != CUDA_SUCCESS) return false;
  if (mode == Mode::adaptive) wait_adaptively(kind, target, site);
  const bool done = mode == Mode::adaptive || block_on_event(*cuda, kind, target);
  cuda->cuThreadExchangeStreamCaptureMode(&capture_mode);
  return done;
}

int captures_of(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const bool known = driver() != nullptr && driver()->cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS;
  return known && status != CU_STREAM_CAPTURE_STATUS_NONE ? 1 : 0;
}

}  // namespace

void note_launch(const void* work, std::uint64_t blocks) {
  // Only the size's order of magnitude, or a program whose shapes vary would never wait twice at one site.
  step.signature = mixed(mixed(step.signature, work), static_cast<std::uint64_t>(std::bit_width(blocks)));
  if (own_sheet() == nullptr) return;
  count(Counter::launches);
  if (step.first_launch == Duration{}) step.first_launch = read_clock(CLOCK_MONOTONIC);
}

Waiting::Waiting(const Call& call, Counter kind, void* target, bool waits) {
  if (!waits) return;
  if (sheet_ = own_sheet(); sheet_ != nullptr) {
    count(kind);
    start_ = read_clock(CLOCK_MONOTONIC);
    cpu_at_start_ = read_clock(CLOCK_THREAD_CPUTIME_ID);
  }
  if (!wait_as_chosen(kind, target, site_of(call))) count(Counter::unchanged_waits);
}

Waiting::~Waiting() {
  if (sheet_ == nullptr) return;
  count(Counter::waiting_cpu_ns, (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start_).count());
  const Duration end = read_clock(CLOCK_MONOTONIC);
  count(Counter::waited_ns, (end - start_).count());
  const Duration first_launch = std::exchange(step.first_launch, {});
  const Duration last_wait_end = std::exchange(step.last_wait_end, end);
  const bool ends_step = first_launch != Duration{};
  if (ends_step) count(Counter::steps);

  if (sheet_->held.exchange(true, std::memory_order_acquire)) return;
  sheet_->waits.add(end - start_);
  if (ends_step) {
    sheet_->gpu_work.add(end - first_launch);
    sheet_->host_work.add(last_wait_end != Duration{} ? first_launch - last_wait_end : Duration{});
  }
  sheet_->held.store(false, std::memory_order_release);
}

CaptureChange::CaptureChange(CUstream stream) : stream_(stream), before_(captures_of(stream)) { ++captures; }

CaptureChange::~CaptureChange() { captures += captures_of(stream_) - before_ - 1; }

}  // namespace hostpace::wrap
