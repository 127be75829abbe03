#include "tests/fake_cuda/cards.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

namespace fake {
namespace {

constexpr std::size_t queue_places = 1022;

void yield_core() {
  static const bool raw = is_set("FAKE_CUDA_RAW_YIELD");
  raw ? syscall(SYS_sched_yield) : sched_yield();
}

bool spoils_capture() {
  const bool spoils = global_captures > 0 && capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  if (spoils) capture_spoilt = true;
  return spoils;
}

CUresult outcome(CUcontext card) { return card->faulted ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS; }

}  // namespace

thread_local CUcontext current = nullptr;
std::atomic<bool> shut_down{false};
std::atomic<int> global_captures{0};
std::atomic<bool> capture_spoilt{false};
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// Like a driver's, this state is never destroyed: programs make calls while they exit.
std::vector<CUcontext>& cards() {
  static auto* const all = [] {
    auto* made = new std::vector<CUcontext>;
    std::istringstream list{is_set("FAKE_CUDA_DEVICES") ? std::getenv("FAKE_CUDA_DEVICES") : "0000:01:00.0"};
    for (std::string bus_id; std::getline(list, bus_id, ',');) {
      auto* card = new CUctx_st{.ordinal = static_cast<int>(made->size()), .bus_id = bus_id};
      card->legacy_stream = new CUstream_st{card};
      made->push_back(card);
    }
    return made;
  }();
  return *all;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

void log(const char* event, CUcontext card, long detail) {
  const char* file = std::getenv("FAKE_CUDA_LOG");
  if (file != nullptr) std::ofstream{file, std::ios::app} << event << ' ' << card->bus_id << ' ' << detail << '\n';
}

CUstream resolve(CUstream stream) {
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  if (!is_default) return stream;
  if (current == nullptr) return nullptr;
  static const bool per_thread = is_set("FAKE_CUDA_PER_THREAD");
  if (!per_thread || stream != CU_STREAM_PER_THREAD) return current->legacy_stream;
  static thread_local CUstream_st own{current};
  return &own;
}

std::atomic<void (*)(CUcontext, Work, Clock::time_point, Clock::duration)> tracer{nullptr};

void enqueue(CUstream stream, Clock::duration work, Work kind) {
  static const bool serial = is_set("FAKE_CUDA_SERIAL");
  CUctx_st& card = *stream->context;
  const std::scoped_lock lock{card.mutex};
  const Clock::time_point barrier = stream->blocking ? card.legacy_stream->idle_at.load() : Clock::time_point{};
  const Clock::time_point end = std::max({Clock::now(), serial ? card.idle_at.load() : end_of(stream), barrier}) + work;
  stream->idle_at = end;
  card.idle_at = std::max(card.idle_at.load(), end);
  if (stream->blocking || stream == card.legacy_stream)
    card.blocking_idle_at = std::max(card.blocking_idle_at.load(), end);
  stream->queue.push_back(end);
  if (stream->queue.size() > queue_places) stream->queue.pop_front();
  if (const auto trace = tracer.load(); trace != nullptr && kind != Work::mark) trace(&card, kind, end, work);
}

Clock::time_point end_of(CUstream stream) {
  const CUctx_st& card = *stream->context;
  return stream == card.legacy_stream ? card.blocking_idle_at : stream->idle_at;
}

void wait_for_room(CUstream stream) {
  std::unique_lock lock{stream->context->mutex};
  const Clock::time_point room = stream->queue.size() < queue_places ? Clock::time_point{} : stream->queue.front();
  lock.unlock();
  while (Clock::now() < room) yield_core();
}

CUresult query(CUcontext card, Clock::time_point due) {
  if (shut_down) return CUDA_ERROR_DEINITIALIZED;
  if (spoils_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return Clock::now() < due ? CUDA_ERROR_NOT_READY : outcome(card);
}

CUresult wait(CUcontext card, Clock::time_point due, unsigned flags) {
  if (shut_down) return CUDA_ERROR_DEINITIALIZED;
  if (spoils_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (static const char* const file = std::getenv("FAKE_CUDA_WAIT_LOG"); file != nullptr) {
    const char* how = flags == CU_CTX_SCHED_BLOCKING_SYNC ? "block\n"
                      : flags == CU_CTX_SCHED_YIELD       ? "yield\n"
                                                          : "spin\n";
    std::ofstream{file, std::ios::app} << (Clock::now() < due ? how : "finished\n");
  }
  if (flags == CU_CTX_SCHED_BLOCKING_SYNC) std::this_thread::sleep_until(due);
  while (Clock::now() < due) {
    if (flags == CU_CTX_SCHED_YIELD) yield_core();
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
  }
  return outcome(card);
}

}  // namespace fake
