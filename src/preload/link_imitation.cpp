#include "preload/link_imitation.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "preload/driver.hpp"
#include "preload/recording.hpp"

namespace hostpace::preload {
namespace {

// Holding a stream takes the driver's thread a round trip, which was 0.4 ms in a virtual machine. The times of brief
// copies are saved up until they are worth it.
constexpr std::int64_t shortest_hold = 200'000;
constexpr std::int64_t longest_round_trip = 1'000'000;
// A sleep ends this much late at worst, so the rest is spun.
constexpr std::int64_t hold_spin = 70'000;
constexpr std::int64_t ns_per_s = 1'000'000'000;

constinit std::atomic<std::int64_t> owed{0};
/// How long the driver's thread last took to wake for a stream that had been idle.
constinit std::atomic<std::int64_t> waking_time{0};

struct Hold {
  std::int64_t began = 0;
  std::int64_t time = 0;
  std::int64_t own_time = 0;  ///< On the card's own link; zero if unknown.
  bool is_upload = false;
  bool found_stream_idle = false;  ///< Its beginning is then known without the driver's thread.
};
// More than the driver's queue can have waiting.
constinit std::array<Hold, 1024> holds{};
constinit std::atomic<std::size_t> holds_taken{0};
constinit thread_local std::uint16_t own_hold = 0;

void note_begin(void* hold) { static_cast<Hold*>(hold)->began = record_clock(); }

/// When the copy ends. Those in one direction share the link, whatever their streams.
std::int64_t book_link(const Hold& hold) {
  static constinit std::array<std::atomic<std::int64_t>, 2> link_free{};
  std::atomic<std::int64_t>& free = link_free[hold.is_upload ? 1 : 0];
  std::int64_t before = free;
  while (!free.compare_exchange_weak(before, std::max(before, hold.began) + hold.time)) {
  }
  return std::max(before, hold.began) + hold.time;
}

/// The driver runs it on a thread of its own.
void hold_stream(void* hold) {
  // What is still queued when the imitation ends is let through.
  if (record_head->link_ns_per_mb == 0 || record_clock() > record_head->observe_until) return;
  own_record().holding_thread.store(static_cast<pid_t>(syscall(SYS_gettid)), std::memory_order_relaxed);
  const Hold& held = *static_cast<Hold*>(hold);
  const std::int64_t now = record_clock();
  const std::int64_t delay =
      held.own_time > 0 ? std::clamp<std::int64_t>(now - held.began - held.own_time, 0, longest_round_trip) : 0;
  if (held.found_stream_idle) waking_time = delay;
  // Otherwise the stream also stood still before its beginning was noted.
  const std::int64_t unseen = held.found_stream_idle ? 0 : std::max(delay, waking_time.load());
  const std::int64_t end = book_link(held) - unseen;
  // What is too late to take off this copy comes off the next.
  owed -= std::clamp<std::int64_t>(now - end, 0, std::max(delay, unseen));
  const timespec wake{(end - hold_spin) / ns_per_s, (end - hold_spin) % ns_per_s};
  while (record_clock() < end) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, nullptr);
}

}  // namespace

std::int64_t begin_slow_copy(CUstream stream, std::int64_t bytes, bool holds_host) {
  const std::int64_t ns_per_mb = record_head->link_ns_per_mb.load(std::memory_order_relaxed);
  if (ns_per_mb == 0) return 0;
  owed += bytes * ns_per_mb / 1'000'000;
  if (owed < shortest_hold) return 0;
  const std::int64_t time = owed.exchange(0);
  const Driver* cuda = driver();
  if (!runs_when_queued(stream) || cuda->cuLaunchHostFunc == nullptr) return 0;
  own_hold = static_cast<std::uint16_t>(holds_taken++ % holds.size());
  Hold& hold = holds[own_hold];
  hold.own_time = bytes * record_head->own_link_ns_per_mb.load(std::memory_order_relaxed) / 1'000'000;
  hold.found_stream_idle = !holds_host && cuda->cuStreamQuery(stream) == CUDA_SUCCESS;
  if (!holds_host && !hold.found_stream_idle)
    return cuda->cuLaunchHostFunc(stream, note_begin, &hold) == CUDA_SUCCESS ? time : 0;
  // Such a copy waits for its stream anyway, and waking the driver's thread would add most of a millisecond.
  if (holds_host && cuda->cuStreamSynchronize(stream) != CUDA_SUCCESS) return 0;
  note_begin(&hold);
  return time;
}

void end_slow_copy(CUstream stream, std::int64_t time, bool is_upload, bool holds_host) {
  Hold& hold = holds[own_hold];
  hold.time = time;
  hold.is_upload = is_upload;
  if (!holds_host) {
    driver()->cuLaunchHostFunc(stream, hold_stream, &hold);
    return;
  }
  // As the driver would.
  for (const std::int64_t end = book_link(hold); record_clock() < end;) {
  }
}

}  // namespace hostpace::preload
