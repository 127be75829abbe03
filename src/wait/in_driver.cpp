#include "wait/in_driver.hpp"

#include <atomic>
#include <cerrno>
#include <cstring>

#include "wait/brief_turns.hpp"
#include "wait/imports.hpp"
#include "wait/waiter.hpp"

namespace hostpace::wait {
namespace {

// Looks come less than a microsecond apart. After a longer gap than this, the driver has worked and waits anew.
constexpr Time longest_look = 10us;

struct CurrentCall {
  const void* site = nullptr;
  Time start{};  ///< Of a launch: its first pause, as most have none and should not pay for the clock.
  const void* clock_reader = nullptr;
  const void* loop = nullptr;  ///< Where the driver's loop was last seen to read the clock, in any call.
  std::uint64_t launches = 0;
  std::uint64_t launches_at_pause = 0;
  BriefTurns turns;
  CallKind kind = CallKind::none;
  bool runs_ahead = false;
  bool yielded = false;
  bool paused = false;
  bool pausing = false;
};
constinit thread_local CurrentCall call;

using Yield = int (*)();
using ReadClock = int (*)(clockid_t, timespec*);
constinit std::atomic<Yield> next_yield{nullptr};
constinit std::atomic<ReadClock> next_read_clock{nullptr};
constinit std::atomic<bool> adapts_every_yield{false};
constinit std::atomic<bool> yield_seen{false};

bool sleep_for_room(Waiter& waiter) {
  if (call.runs_ahead) waiter.launch_queue.presume_deep();
  const auto length = call.kind == CallKind::launch ? waiter.launch_queue.sleep_in(call.launches, now() - call.start)
                                                    : waiter.launch_queue.sleep_after(call.launches);
  if (length) LinuxThread{waiter.nudger}.sleep_until(now() + *length, {}, {});
  return length.has_value();
}

/// `place` tells apart the waits of calls that were not announced.
void pause(Waiter& waiter, const void* place) {
  const bool announced = call.kind != CallKind::none;
  const bool first = announced && !std::exchange(call.paused, true);
  if (first && call.kind == CallKind::launch) call.start = now();
  const bool has_launched = std::exchange(call.launches_at_pause, call.launches) != call.launches;
  if (first || has_launched || waiter.stage_is_over) waiter.end_stage();
  if ((call.kind == CallKind::launch || !announced) && sleep_for_room(waiter)) return;

  std::optional<Ongoing>& ongoing = waiter.in_driver;
  if (call.kind != CallKind::wait && ongoing && now() - ongoing->wait.last_look() > longest_look) waiter.end_stage();
  if (!ongoing) {
    const bool whole = first && call.kind != CallKind::launch;
    ongoing.emplace(waiter, whole ? call.site : joined(announced ? call.site : nullptr, place),
                    whole ? call.start : now());
  }
  ongoing->wait.pause();
  // Nothing will say when such a call is over.
  if (!announced) ongoing->thread.leave();
}

/// The card idles until the program goes on, so learning from a wait is left for the start of the next.
/// Returns when the program can go on.
Time leave_stage(Waiter& waiter, CallKind kind, Time end) {
  std::optional<Ongoing>& ongoing = waiter.in_driver;
  // That there was nothing to wait for is worth learning too.
  if (!call.paused) {
    waiter.end_stage();
    ongoing.emplace(waiter, call.site, call.start);
  }
  if (kind != CallKind::launch) waiter.launch_queue.note_wait();
  if (!ongoing) return end;
  if (kind == CallKind::wait) {
    ongoing->wait.note_last_look(end);
    if (ongoing->wait.took_brief_turns()) call.turns.leave_unwatched(call.site);
  }
  if (kind != CallKind::launch) end += ongoing->wait.give_way();
  ongoing->thread.leave();
  waiter.stage_is_over = true;
  return end;
}

/// False when the thread cannot pause.
bool try_pause(const void* caller) {
  if (call.pausing) return false;
  if (call.kind == CallKind::wait && call.turns.just_yields()) {
    LinuxThread::yield();
    return true;
  }
  const int found_errno = errno;
  call.pausing = true;
  Waiter* waiter = own_waiter();
  if (waiter != nullptr) pause(*waiter, joined(caller, &found_errno));
  call.pausing = false;
  errno = found_errno;
  return waiter != nullptr;
}

int on_yield() {
  if (!yield_seen.load(std::memory_order_relaxed)) yield_seen = true;
  call.yielded = true;
  const bool adapts = call.kind != CallKind::none || adapts_every_yield.load(std::memory_order_relaxed);
  return adapts && try_pause(__builtin_return_address(0)) ? 0 : next_yield.load(std::memory_order_relaxed)();
}

int on_read_clock(clockid_t clock, timespec* time) {
  // Only a loop reads the clock twice running from one place. One that also yields pauses there.
  const void* caller = __builtin_return_address(0);
  if (call.kind != CallKind::none && !call.yielded) {
    const void* before = std::exchange(call.clock_reader, caller);
    if (before == caller) call.loop = caller;
    // The first read comes before the first look. A turn can begin there, as the look would only find the work running.
    const bool turn_begins = call.kind == CallKind::wait && call.turns.are_unwatched();
    if (before == nullptr ? turn_begins : caller == call.loop) try_pause(caller);
  }
  return next_read_clock.load(std::memory_order_relaxed)(clock, time);
}

/// Under WSL, libcuda.so.1 loads the real driver as libcuda.so.1.1.
bool is_driver(const char* path) {
  const char* slash = std::strrchr(path, '/');
  constexpr char stem[] = "libcuda.so";
  return std::strncmp(slash != nullptr ? slash + 1 : path, stem, sizeof stem - 1) == 0;
}

constexpr char yield_name[] = "sched_yield";
constexpr char clock_name[] = "clock_gettime";

template <const char* name>
bool is_named(const char* symbol) {
  return std::strcmp(symbol, name) == 0;
}

template <const char* name, auto replacement, auto& next>
bool catch_in_driver() {
  static constinit std::atomic<bool> caught{false};
  static constinit std::atomic<unsigned long long> searched_at{0};
  if (caught.load(std::memory_order_acquire)) return true;
  const unsigned long long loaded = libraries_loaded();
  if (searched_at == loaded) return caught;
  stay_loaded();
  const auto replace = [](const char* /*symbol*/, void* function) {
    // Another copy of this library may have been there first, and is then called in turn.
    decltype(replacement) none = nullptr;
    next.compare_exchange_strong(none, reinterpret_cast<decltype(replacement)>(function));
    return function == reinterpret_cast<void*>(next.load()) ? reinterpret_cast<void*>(replacement) : function;
  };
  redirect_imports({is_driver, is_named<name>, replace, "libc.so.6"});
  if (next != nullptr) caught = true;
  searched_at = loaded;
  return caught;
}

}  // namespace

bool catch_driver_yields() { return catch_in_driver<yield_name, on_yield, next_yield>(); }
bool catch_driver_clock() { return catch_in_driver<clock_name, on_read_clock, next_read_clock>(); }

void adapt_every_yield(bool adapts) {
  // Each wait says this again, and a write would take the cache line from every other waiting core.
  if (adapts_every_yield.load(std::memory_order_relaxed) != adapts) adapts_every_yield = adapts;
}

bool driver_yields() { return yield_seen.load(std::memory_order_relaxed); }

void enter_situation(unsigned situation) {
  const int found_errno = errno;
  if (Waiter* waiter = own_waiter()) waiter->enter(situation);
  errno = found_errno;
}

void note_running_ahead() { call.runs_ahead = true; }

void begin_driver_call(CallKind kind, const void* site) {
  call.kind = kind;
  call.site = site;
  call.clock_reader = nullptr;
  call.yielded = call.paused = false;
  if (kind == CallKind::launch) {
    ++call.launches;
  } else {
    call.turns.begin_wait(site);
    call.start = now();
  }
}

Time end_driver_call() {
  const CallKind kind = std::exchange(call.kind, CallKind::none);
  if (kind == CallKind::none || (kind == CallKind::launch && !call.paused)) return {};
  Time end = now();
  const int found_errno = errno;
  if (Waiter* waiter = own_waiter()) {
    if (kind == CallKind::wait && call.turns.ends_unwatched(end - call.start)) {
      // The time from the last wait that was watched to the next is not the host's.
      waiter->learning->experience.last_site = nullptr;
    } else {
      end = leave_stage(*waiter, kind, end);
    }
  }
  errno = found_errno;
  return end - call.start;
}

}  // namespace hostpace::wait
