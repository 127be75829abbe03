#include "preload/work_timing.hpp"

#include <link.h>
#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "preload/driver.hpp"
#include "preload/recording.hpp"

namespace hostpace::preload {

struct Bracket {
  /// From this to `before` is what an event costs just then: six times the usual while copies fill the link.
  CUevent early = nullptr;
  CUevent before = nullptr;
  CUevent after = nullptr;
  /// Until it is read, it starts when its call did.
  Event span;
  bool went_well = true;
  std::atomic<bool> is_closed{false};
};

constinit std::atomic<int> open_timers{0};

namespace {

// Of one context. Timing ends early once they are used up.
constexpr std::size_t most_brackets = 1 << 16;

struct ContextTimer {
  unsigned long long context = 0;
  Bracket* brackets = nullptr;  ///< Null while the timer is free.
  std::size_t opened = 0;
  std::size_t read = 0;
};
constinit std::array<ContextTimer, most_devices> timers{};
/// Never held across a call that can wait for the card.
constinit pthread_mutex_t timers_lock = PTHREAD_MUTEX_INITIALIZER;

struct CodeRange {
  std::uintptr_t from = 0;
  std::uintptr_t size = 0;
};
constinit CodeRange nccl_code;

void find_nccl() {
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void*) {
        if (std::strstr(library->dlpi_name, "/libnccl.so") == nullptr) return 0;
        for (const auto* part = library->dlpi_phdr; part != library->dlpi_phdr + library->dlpi_phnum; ++part) {
          if (part->p_type == PT_LOAD && (part->p_flags & PF_X) != 0)
            nccl_code = {library->dlpi_addr + part->p_vaddr, part->p_memsz};
        }
        return 1;
      },
      nullptr);
}

/// NCCL launches the exchanges of a group only at the group's end, outside the calls that asked for them.
Deed what_runs(const Event& work, const void* caller) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_nccl);
  if (work.deed == Deed::exchange || reinterpret_cast<std::uintptr_t>(caller) - nccl_code.from < nccl_code.size)
    return Deed::exchange_ran;
  return work.is_copy() ? Deed::copy_ran : Deed::kernel_ran;
}

/// The current context's. An id is never used again, so the events of a context that has gone are never touched.
ContextTimer* current_timer(const Driver& cuda, bool may_start) {
  unsigned long long context = 0;
  if (cuda.cuCtxGetId(nullptr, &context) != CUDA_SUCCESS) return nullptr;
  for (ContextTimer& timer : timers) {
    if (timer.brackets != nullptr && timer.context == context) return &timer;
  }
  for (ContextTimer& timer : timers) {
    if (timer.brackets != nullptr || !may_start) continue;
    timer = {context, static_cast<Bracket*>(std::malloc(most_brackets * sizeof(Bracket)))};
    if (timer.brackets == nullptr) break;
    ++open_timers;
    return &timer;
  }
  return nullptr;
}

Bracket* new_bracket(const Driver& cuda, CUdevice device) {
  pthread_mutex_lock(&timers_lock);
  ContextTimer* timer = current_timer(cuda, true);
  if (timer == nullptr) own_record().timing_failed = true;
  const bool has_room = timer != nullptr && timer->opened < most_brackets;
  Bracket* bracket = has_room ? new (timer->brackets + timer->opened++) Bracket : nullptr;
  if (has_room) ++own_record().unread_brackets[device];
  pthread_mutex_unlock(&timers_lock);
  return bracket;
}

void destroy(const Driver& cuda, CUevent event) {
  if (event != nullptr) cuda.cuEventDestroy(event);
}

std::int64_t from_ms(double milliseconds) { return static_cast<std::int64_t>(milliseconds * 1e6); }

/// False while its work has not ended. Times count from the `first` bracket, as if that had started at its call.
bool read_bracket(const Driver& cuda, const Bracket& first, const Bracket& bracket) {
  if (!bracket.is_closed) return false;
  float since_first_ms = 0;
  float length_ms = 0;
  float event_ms = 0;
  if (!bracket.went_well) {
    own_record().timing_failed = true;
  } else {
    CUresult result = cuda.elapsed_ms(&length_ms, bracket.before, bracket.after);
    if (result == CUDA_SUCCESS) result = cuda.elapsed_ms(&since_first_ms, first.before, bracket.before);
    if (result == CUDA_SUCCESS) result = cuda.elapsed_ms(&event_ms, bracket.early, bracket.before);
    if (result == CUDA_ERROR_NOT_READY) return false;
    if (result != CUDA_SUCCESS) own_record().timing_failed = true;
  }
  Event span = bracket.span;
  span.start = first.span.start + from_ms(since_first_ms);
  span.length = from_ms(length_ms);
  span.amount = from_ms(event_ms);
  append(span);
  if (&bracket != &first) destroy(cuda, bracket.before);
  destroy(cuda, bracket.early);
  destroy(cuda, bracket.after);
  return true;
}

/// A copy or an exchange may be queued on a stream of another context than the current one.
class InContextOf {
 public:
  InContextOf(const Driver& cuda, CUstream stream) : cuda_(cuda) {
    CUcontext current = nullptr;
    CUcontext own = nullptr;
    has_pushed_ = cuda.cuCtxGetCurrent(&current) == CUDA_SUCCESS && cuda.cuStreamGetCtx(stream, &own) == CUDA_SUCCESS &&
                  own != current && cuda.cuCtxPushCurrent(own) == CUDA_SUCCESS;
  }
  InContextOf(const InContextOf&) = delete;
  InContextOf& operator=(const InContextOf&) = delete;
  ~InContextOf() {
    if (CUcontext own = nullptr; has_pushed_) cuda_.cuCtxPopCurrent(&own);
  }

 private:
  const Driver& cuda_;
  bool has_pushed_;
};

/// While it lives, this thread's calls cannot spoil a graph that any thread is capturing.
class BesideCaptures {
 public:
  explicit BesideCaptures(const Driver& cuda) : cuda_(cuda) { cuda_.cuThreadExchangeStreamCaptureMode(&mode_); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { cuda_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  const Driver& cuda_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace

Bracket* open_bracket(const Event& work, CUstream stream, const void* caller) {
  const Driver* cuda = driver();
  if (cuda == nullptr || cuda->cuCtxGetId == nullptr || cuda->elapsed_ms == nullptr) own_record().timing_failed = true;
  if (cuda == nullptr || own_record().timing_failed || !runs_when_queued(stream)) return nullptr;
  const InContextOf entered{*cuda, stream};
  CUdevice device = 0;
  if (cuda->cuCtxGetDevice(&device) != CUDA_SUCCESS || static_cast<std::size_t>(device) >= most_devices) return nullptr;
  Bracket* bracket = new_bracket(*cuda, device);
  if (bracket == nullptr) return nullptr;
  bracket->span = {.signature = work.signature,
                   .thread = device,
                   .stream = signature_of(reinterpret_cast<std::uintptr_t>(stream)),
                   .deed = what_runs(work, caller),
                   .holds_host = work.holds_host,
                   .timed = true};
  bool& went_well = bracket->went_well;
  for (CUevent* event : {&bracket->early, &bracket->before, &bracket->after})
    went_well = went_well && cuda->cuEventCreate(event, CU_EVENT_DEFAULT) == CUDA_SUCCESS;
  for (CUevent event : {bracket->early, bracket->before})
    went_well = went_well && cuda->cuEventRecord(event, stream) == CUDA_SUCCESS;
  bracket->span.start = record_clock();
  return bracket;
}

void close_bracket(Bracket& bracket, CUstream stream) {
  bracket.span.cpu = record_clock() - bracket.span.start;
  bracket.went_well = bracket.went_well && driver()->cuEventRecord(bracket.after, stream) == CUDA_SUCCESS;
  if (!bracket.went_well) own_record().timing_failed = true;
  bracket.is_closed = true;
}

void read_brackets() {
  const Driver& cuda = *driver();
  if (pthread_mutex_trylock(&timers_lock) != 0) return;
  if (ContextTimer* timer = current_timer(cuda, false)) {
    const BesideCaptures beside{cuda};
    for (; timer->read < timer->opened && read_bracket(cuda, timer->brackets[0], timer->brackets[timer->read]);
         ++timer->read)
      --own_record().unread_brackets[timer->brackets[timer->read].span.thread];
    if (timer->read == timer->opened) {
      destroy(cuda, timer->brackets[0].before);
      std::free(timer->brackets);
      *timer = {};
      --open_timers;
    }
  }
  pthread_mutex_unlock(&timers_lock);
}

}  // namespace hostpace::preload
