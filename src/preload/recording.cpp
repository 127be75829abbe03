#include "preload/recording.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "preload/driver.hpp"
#include "preload/kernel_trace.hpp"
#include "preload/link_imitation.hpp"
#include "preload/pool_timing.hpp"
#include "preload/process.hpp"
#include "wait/time.hpp"

namespace hostpace::preload {

constinit RecordHead* record_head = nullptr;

namespace {

// What takes a system call, or a call of the driver's, is done for one call in so many. Both are primes, which no
// program's cycle is likely to share.
constexpr std::uint32_t waits_per_cpu_reading = 7;
constexpr std::uint32_t calls_per_card_reading = 61;
// Reading its CPU time makes the scheduler end a thread's turn early, which on a shared core costs it a millisecond.
constexpr std::int64_t cpu_reading_interval = 60'000'000;
// Queries further apart than this are checks between other work, and no loop that waits.
constexpr std::int64_t longest_poll_interval = 20'000'000;
constexpr std::uint64_t entries_fetched_ahead = 3;

constinit std::array<char, 64> record_path{};
constinit ProcessRecord* claimed = nullptr;
/// The number of the latest wait among the events.
constinit std::atomic<std::uint64_t> latest_wait{0};
/// Whether the latest launch was by a thread that makes steps, and not by a helper.
constinit std::atomic<bool> steps_have_turn{false};

struct ThreadRecord {
  std::int64_t polling_since = 0;
  std::int64_t polled_at = 0;
  std::int64_t next_cpu_reading = 0;
  std::int32_t id = 0;
  std::uint32_t calls = 0;
  std::uint32_t waits = 0;
  /// Of the latest work since its last wait; zero if there was none.
  std::uint32_t latest_work = 0;
  /// Launches since its last entry, and how many more may follow on the same stream.
  std::uint32_t counted = 0;
  std::uint32_t may_count = 0;
  CUstream stream = nullptr;
  bool makes_steps = false;
};
constinit thread_local ThreadRecord own_thread;

std::int64_t sampled_cpu_time(std::int64_t now) {
  if (own_thread.waits++ % waits_per_cpu_reading != 0 || now < own_thread.next_cpu_reading) return -1;
  if (record_head->spares_cpu_clocks.load(std::memory_order_relaxed)) return -1;
  own_thread.next_cpu_reading = now + cpu_reading_interval;
  return wait::read_clock(CLOCK_THREAD_CPUTIME_ID).count();
}

void* map_record(std::size_t offset, std::size_t size) {
  const int file = open_launcher_file(record_path.data(), record_name, record_bytes);
  if (file < 0) return nullptr;
  // Otherwise the job would take a page fault in every 70 calls, just while it is being timed.
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, static_cast<off_t>(offset));
  close(file);
  return memory != MAP_FAILED ? memory : nullptr;
}

void claim_record() {
  const int found_errno = errno;
  for (std::size_t place = 0; place < record_head->owners.size(); ++place) {
    if (pid_t nobody = 0; !record_head->owners[place].compare_exchange_strong(nobody, getpid())) continue;
    claimed = static_cast<ProcessRecord*>(map_record(record_offset(place), part_bytes<ProcessRecord>));
    break;
  }
  if (claimed != nullptr && record_head->counts_from_start) {
    claimed->most_counted_by_helper = most_counted_launches;
    claimed->anchor = unnamed_launch;
  }
  errno = found_errno;
}

/// False once the observer has stopped asking, or where the process found no free record.
bool may_record(std::int64_t now) {
  if (std::int64_t until = record_head->observe_until.load(std::memory_order_relaxed); now > until) {
    record_head->observe_until.compare_exchange_strong(until, 0);
    return false;
  }
  if (own_thread.id == 0) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, claim_record);
    own_thread_id();
  }
  return claimed != nullptr;
}

void note_card() {
  CUdevice device = 0;
  const Driver* cuda = driver();
  if (cuda == nullptr || cuda->cuCtxGetDevice(&device) != CUDA_SUCCESS ||
      static_cast<std::size_t>(device) >= most_devices)
    return;
  auto& id = claimed->bus_ids[device];
  if (id[0] == '\0') cuda->cuDeviceGetPCIBusId(id.data(), static_cast<int>(id.size()), device);
}

/// A wait is known by the work before it.
std::uint32_t wait_signature() {
  return signature_of(std::uint64_t{std::exchange(own_thread.latest_work, 0)} << 8 | static_cast<unsigned>(Deed::wait));
}

std::uint32_t work_signature(Deed deed, const void* work, std::size_t bytes) {
  return signature_of((reinterpret_cast<std::uintptr_t>(work) + bytes) << 4 | static_cast<unsigned>(deed));
}

bool is_timing() { return record_head->times_work.load(std::memory_order_relaxed); }

/// A clock reading and an entry cost a launch of 5 µs about 3%.
bool count_launch(const void* kernel, CUstream stream) {
  if (own_thread.may_count == 0 || stream != own_thread.stream || is_timing()) return false;
  // The first of each turn is recorded, so that the turns can be counted.
  if (steps_have_turn.load(std::memory_order_relaxed) != own_thread.makes_steps) return false;
  const std::uint32_t signature = work_signature(Deed::launch, kernel, 0);
  if (signature == claimed->anchor.load(std::memory_order_relaxed)) return false;
  --own_thread.may_count;
  ++own_thread.counted;
  own_thread.latest_work = signature;
  own_thread.polling_since = 0;
  return true;
}

/// The first launch after any other call is recorded, so that every thread and stream that launches is seen.
void allow_counting_after(const Event& event) {
  const std::uint32_t anchor = claimed->anchor.load(std::memory_order_relaxed);
  own_thread.makes_steps = anchor != 0 && (own_thread.makes_steps || event.signature == anchor);
  if (event.is_launch() && steps_have_turn.load(std::memory_order_relaxed) != own_thread.makes_steps)
    steps_have_turn.store(own_thread.makes_steps, std::memory_order_relaxed);
  own_thread.may_count = anchor == 0 || event.deed != Deed::launch ? 0
                         : own_thread.makes_steps                  ? most_counted_launches
                                                  : claimed->most_counted_by_helper.load(std::memory_order_relaxed);
}

}  // namespace

void find_record() {
  const char* path = std::getenv(record_variable);
  if (path == nullptr) return;
  std::snprintf(record_path.data(), record_path.size(), "%s", path);
  record_head = static_cast<RecordHead*>(map_record(0, part_bytes<RecordHead>));
}

std::int64_t record_clock() { return wait::read_clock(CLOCK_MONOTONIC).count(); }

std::uint32_t signature_of(std::uint64_t value) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>((value + 1) * golden_ratio >> 32) | 1;
}

ProcessRecord& own_record() { return *claimed; }

pid_t own_thread_id() {
  if (own_thread.id == 0) own_thread.id = static_cast<pid_t>(syscall(SYS_gettid));
  return own_thread.id;
}

void append(const Event& event) {
  const std::uint64_t number = claimed->written.fetch_add(1, std::memory_order_relaxed);
  ProcessRecord::Entry& entry = claimed->ring[number % claimed->ring.size()];
  // The ring is larger than a core's caches.
  __builtin_prefetch(&claimed->ring[(number + entries_fetched_ahead) % claimed->ring.size()], 1);
  entry.event = event;
  entry.counted_launches = event.is_call() ? std::exchange(own_thread.counted, 0) : 0;
  entry.stamp.store(number + 1, std::memory_order_release);
  if (event.is_call()) allow_counting_after(event);
}

bool Recorded::begin(Deed deed, const void* work, CUstream stream, std::size_t bytes) {
  if (deed == Deed::launch && count_launch(work, stream)) return false;
  const std::int64_t now = record_clock();
  if (!may_record(now)) return false;
  event_ = {.start = now,
            .amount = static_cast<std::int64_t>(bytes),
            .thread = own_thread.id,
            .stream = signature_of(reinterpret_cast<std::uintptr_t>(stream)),
            .deed = deed};
  own_thread.polling_since = 0;
  if (deed == Deed::wait) {
    event_.signature = wait_signature();
    event_.cpu = sampled_cpu_time(now);
    return true;
  }
  event_.signature = own_thread.latest_work = work_signature(deed, work, bytes);
  own_thread.stream = stream_ = stream;
  if (own_thread.calls++ % calls_per_card_reading == 0) note_card();
  if (const std::int64_t length = record_head->trace_for.load(std::memory_order_relaxed)) trace_kernels(length);
  if (claimed->pools_wanted.load(std::memory_order_relaxed) && claimed->pools_wanted.exchange(false)) time_pools();
  return true;
}

void Recorded::begin(const Copy& copy, CUstream stream, bool holds_host) {
  const auto crossing = crossing_of(copy);
  if (!crossing) {
    // A copy within the card is work like a kernel's.
    stream_ = stream;
    if (is_timing() && may_record(record_clock())) time_work({.signature = signature_of(copy.bytes)});
    return;
  }
  if (!begin(crossing->is_upload ? Deed::upload : Deed::download, nullptr, stream, copy.bytes)) return;
  event_.pageable = crossing->is_pageable;
  event_.holds_host = holds_host;
  if (holds_host) event_.cpu = sampled_cpu_time(event_.start);
  held_for_ = begin_slow_copy(stream, event_.amount, holds_host);
  time_work(event_);
}

void Recorded::time_work(const Event& work, const void* caller) {
  if (is_timing()) {
    bracket_ = open_bracket(work, stream_, caller);
  } else if (open_timers.load(std::memory_order_relaxed) != 0) {
    read_brackets();
  }
}

void Recorded::clear_up() {
  // A context that is never used again keeps its timer for good.
  if (own_thread.calls++ % calls_per_card_reading == 0) read_brackets();
}

void Recorded::end() {
  if (held_for_ > 0) end_slow_copy(stream_, held_for_, event_.deed == Deed::upload, event_.holds_host);
  const std::uint64_t number = claimed->written.load(std::memory_order_relaxed);
  if (event_.deed == Deed::wait) latest_wait.store(number, std::memory_order_relaxed);
  // The clock is half of what recording costs.
  if (event_.deed != Deed::launch || number - latest_wait.load(std::memory_order_relaxed) >= least_calls_to_fill_queue)
    event_.length = record_clock() - event_.start;
  if (event_.cpu >= 0) event_.cpu = wait::read_clock(CLOCK_THREAD_CPUTIME_ID).count() - event_.cpu;
  append(event_);
}

void record_poll(CUresult answer) {
  // A thread that has queued nothing, such as NCCL's watchdog, holds no work back.
  if (!Recorded::is_wanted() || own_thread.latest_work == 0) return;
  const std::int64_t now = record_clock();
  std::int64_t& since = own_thread.polling_since;
  // Once two queries have shown a loop, a longer gap is time in which the thread was kept from its CPU.
  if (std::exchange(own_thread.polled_at, now) == since && now - since > longest_poll_interval) since = 0;
  if (answer == CUDA_ERROR_NOT_READY) {
    if (since == 0) since = now;
  } else if (since != 0 && may_record(now)) {
    append({.start = since,
            .length = now - since,
            .signature = wait_signature(),
            .thread = own_thread.id,
            .deed = Deed::wait,
            .polled = true});
    since = 0;
  }
}

std::size_t nccl_bytes(std::size_t count, int type) {
  // ncclDataType_t: signed and unsigned integers of 8, 32 and 64 bits; half, float, double, bfloat16; then 8-bit
  // floats.
  constexpr std::array<std::size_t, 10> sizes{1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
  return count * (static_cast<std::size_t>(type) < sizes.size() ? sizes[type] : 1);
}

std::size_t nccl_part_bytes(std::size_t count, int type, void* communicator) {
  using CountRanks = int (*)(void*, int*);
  static constinit std::atomic<CountRanks> count_ranks{nullptr};
  if (!Recorded::is_wanted()) return 0;
  // The library that made the communicator may be in no global scope.
  if (void* nccl = count_ranks == nullptr ? dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD) : nullptr)
    count_ranks = reinterpret_cast<CountRanks>(dlsym(nccl, "ncclCommCount"));
  int ranks = 2;
  if (const CountRanks ask = count_ranks) ask(communicator, &ranks);
  return nccl_bytes(count, type) * static_cast<std::size_t>(ranks) / 2;
}

}  // namespace hostpace::preload
