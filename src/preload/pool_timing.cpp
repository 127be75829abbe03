#include "preload/pool_timing.hpp"

#include <cerrno>
#include <cstring>

#include "preload/background.hpp"
#include "preload/recording.hpp"
#include "wait/imports.hpp"

namespace hostpace::preload {
namespace {

using Parallel = void (*)(void (*body)(void*), void* data, unsigned threads, unsigned flags);

constinit std::atomic<Parallel> original_parallel{nullptr};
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

void timed_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
  if (is_forked || !Recorded::is_wanted()) return original_parallel.load()(body, data, threads, flags);
  Region region{body, data, own_thread_id()};
  original_parallel.load()(run_region, &region, threads, flags);
}

/// A process may have several copies of libgomp, each with its own teams. All but the first are left alone.
void* stand_in_for_parallel(const char* /*symbol*/, void* function) {
  const auto found = reinterpret_cast<Parallel>(function);
  Parallel first = nullptr;
  const bool is_first = original_parallel.compare_exchange_strong(first, found) || first == found;
  return is_first ? reinterpret_cast<void*>(timed_parallel) : function;
}

void* redirect_parallel(void* /*unused*/) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { is_forked = true; }); });
  wait::redirect_imports({.covers = [](const char* /*path*/) { return true; },
                          .wants = [](const char* symbol) { return std::strcmp(symbol, "GOMP_parallel") == 0; },
                          .replace = stand_in_for_parallel,
                          .home = nullptr});
  return nullptr;
}

}  // namespace

void time_pools() {
  const int found_errno = errno;
  run_in_background(redirect_parallel);
  errno = found_errno;
}

}  // namespace hostpace::preload
