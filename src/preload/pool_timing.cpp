#include "preload/pool_timing.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "preload/recording.hpp"
#include "wait/background.hpp"
#include "wait/imports.hpp"

namespace hostpace::preload {
namespace {

/// One of libgomp's ways to begin a region. They all start with its body and that body's argument.
struct Entrance {
  const char* symbol;
  void* (*stand_in)();
  std::atomic<void*> original{nullptr};
};
Entrance& entrance_at(std::size_t place);

/// Such a process still has its parent's record, and the id of the thread that forked.
constinit bool is_forked = false;

struct Region {
  void (*body)(void*);
  void* data;
  pid_t caller;
};

/// Null once the record has no place left.
ProcessRecord::PoolThread* own_pool_entry() {
  static constinit thread_local ProcessRecord::PoolThread* entry = nullptr;
  ProcessRecord& record = own_record();
  if (entry == nullptr && record.pool_size.load(std::memory_order_relaxed) < record.pool.size()) {
    if (const std::uint32_t place = record.pool_size++; place < record.pool.size()) {
      entry = &record.pool[place];
      entry->id = own_thread_id();
    }
  }
  return entry;
}

void run_region(void* argument) {
  const Region& region = *static_cast<const Region*>(argument);
  ProcessRecord::PoolThread* entry = own_thread_id() != region.caller ? own_pool_entry() : nullptr;
  if (entry != nullptr) {
    entry->caller.store(region.caller, std::memory_order_relaxed);
    entry->in_regions.fetch_sub(record_clock(), std::memory_order_relaxed);
  }
  region.body(region.data);
  if (entry != nullptr && !is_forked) entry->in_regions.fetch_add(record_clock(), std::memory_order_relaxed);
}

template <std::size_t place, class... Rest>
void timed_parallel(void (*body)(void*), void* data, unsigned threads, Rest... rest) {
  auto* original = reinterpret_cast<decltype(&timed_parallel<place, Rest...>)>(entrance_at(place).original.load());
  if (is_forked || !Recorded::is_wanted()) return original(body, data, threads, rest...);
  Region region{body, data, own_thread_id()};
  original(run_region, &region, threads, rest...);
}

template <std::size_t place, class... Rest>
void* stand_in() {
  return reinterpret_cast<void*>(timed_parallel<place, Rest...>);
}

constinit Entrance entrances[] = {
    {"GOMP_parallel", stand_in<0, unsigned>},
    {"GOMP_parallel_sections", stand_in<1, unsigned, unsigned>},
    {"GOMP_parallel_loop_dynamic", stand_in<2, long, long, long, long, unsigned>},
    {"GOMP_parallel_loop_guided", stand_in<3, long, long, long, long, unsigned>},
    {"GOMP_parallel_loop_nonmonotonic_dynamic", stand_in<4, long, long, long, long, unsigned>},
    {"GOMP_parallel_loop_nonmonotonic_guided", stand_in<5, long, long, long, long, unsigned>},
    {"GOMP_parallel_loop_runtime", stand_in<6, long, long, long, unsigned>},
    {"GOMP_parallel_loop_nonmonotonic_runtime", stand_in<7, long, long, long, unsigned>},
    {"GOMP_parallel_loop_maybe_nonmonotonic_runtime", stand_in<8, long, long, long, unsigned>},
};

Entrance& entrance_at(std::size_t place) { return entrances[place]; }

Entrance* entrance_named(const char* symbol) {
  auto* found =
      std::ranges::find_if(entrances, [&](const Entrance& one) { return std::strcmp(one.symbol, symbol) == 0; });
  return found != std::end(entrances) ? found : nullptr;
}

/// A process may have several copies of libgomp, each with its own teams. All but the first are left alone.
void* stand_in_for_parallel(const char* symbol, void* function) {
  Entrance& entrance = *entrance_named(symbol);
  void* first = nullptr;
  return entrance.original.compare_exchange_strong(first, function) || first == function ? entrance.stand_in()
                                                                                         : function;
}

void* redirect_parallel(void* /*unused*/) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { is_forked = true; }); });
  wait::redirect_imports({.covers = [](const char* /*path*/) { return true; },
                          .wants = [](const char* symbol) { return entrance_named(symbol) != nullptr; },
                          .replace = stand_in_for_parallel,
                          .home = nullptr});
  return nullptr;
}

}  // namespace

void time_pools() {
  const int found_errno = errno;
  wait::start_background_thread(redirect_parallel, nullptr, PTHREAD_CREATE_DETACHED);
  errno = found_errno;
}

}  // namespace hostpace::preload
