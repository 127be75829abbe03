#include "runner/load_threads.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <random>

#include "gpu/burn.hpp"
#include "system/cpu_time.hpp"
#include "system/descriptor.hpp"

namespace hostpace {
namespace {

constexpr int lowest_nice = 19;

// One unit of work: some microseconds, so that a thread stops promptly.
constexpr int arithmetic_per_unit = 4096;
constexpr std::size_t bytes_per_unit = std::size_t{64} << 10;

// Larger than most last-level caches.
constexpr std::size_t streamed_bytes = std::size_t{512} << 20;
constexpr std::size_t cache_line = 64;

// A bursty thread works and rests by turns, each for a time in this range: a few scheduler ticks to a few tens.
constexpr Duration shortest_burst = 5ms;
constexpr Duration longest_burst = 45ms;

const std::vector<unsigned char>& streamed_memory() {
  static const std::vector<unsigned char> memory(streamed_bytes, 1);
  return memory;
}

std::uint64_t compute(std::uint64_t state) {
  for (int step = 0; step < arithmetic_per_unit; ++step) state = (state ^ state >> 29) * 0x9e3779b97f4a7c15ULL + 1;
  return state;
}

std::uint64_t read_memory(std::uint64_t unit) {
  const unsigned char* part = &streamed_memory()[unit * bytes_per_unit % streamed_bytes];
  std::uint64_t sum = 0;
  for (std::size_t offset = 0; offset < bytes_per_unit; offset += cache_line) sum += part[offset];
  return sum;
}

}  // namespace

void lower_priority(LoadPriority priority) {
  // On Linux, both calls act on the calling thread alone.
  if (priority == LoadPriority::nice) {
    checked(setpriority(PRIO_PROCESS, 0, lowest_nice), "lower the load's priority");
    if (getpriority(PRIO_PROCESS, 0) != lowest_nice) throw std::runtime_error("the load did not get nice 19");
  } else if (priority == LoadPriority::idle) {
    const sched_param none{};
    checked(sched_setscheduler(0, SCHED_IDLE, &none), "give the load idle priority");
    if (sched_getscheduler(0) != SCHED_IDLE) throw std::runtime_error("the load did not get idle priority");
  }
}

LoadThreads::LoadThreads(const Host& host, std::span<const CpuSet> cpus, LoadKind kind, LoadPriority priority,
                         std::uint64_t seed) {
  if (kind == LoadKind::memory && !cpus.empty()) streamed_memory();
  try {
    for (const CpuSet& own : cpus) {
      Thread& self = threads_.emplace_back();
      self.thread =
          std::thread{[&, own, kind, priority, own_seed = seed + threads_.size(), all_started = all_started_] {
            try {
              CpuSet got = host.pin_thread(own);
              lower_priority(priority);
              self.started.set_value(std::move(got));
            } catch (...) {
              self.started.set_exception(std::current_exception());
            }
            // Those that are running would starve those still starting.
            all_started.wait();
            keep_busy(self, kind, own_seed);
          }};
    }
    for (Thread& thread : threads_) cpus_.push_back(cpu_list(thread.started.get_future().get()));
    start_.set_value();
  } catch (...) {
    start_.set_value();
    stop();
    throw;
  }
}

void LoadThreads::keep_busy(Thread& self, LoadKind kind, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  std::uniform_int_distribution<Duration::rep> burst{shortest_burst.count(), longest_burst.count()};
  const std::uint64_t first_unit = random();
  auto burst_end = Clock::now() + Duration{burst(random)};
  // Volatile, so that the work is really done.
  volatile std::uint64_t result = seed;
  for (std::uint64_t units = 1; !stop_.load(std::memory_order_relaxed); ++units) {
    result = kind == LoadKind::memory ? read_memory(first_unit + units) : compute(result);
    self.work.store(units, std::memory_order_relaxed);
    if (kind == LoadKind::bursty && Clock::now() >= burst_end) {
      std::this_thread::sleep_for(Duration{burst(random)});
      burst_end = Clock::now() + Duration{burst(random)};
    }
  }
}

void LoadThreads::stop() {
  stop_ = true;
  for (Thread& thread : threads_) {
    if (thread.thread.joinable()) thread.thread.join();
  }
}

Duration LoadThreads::cpu_time() {
  return sum_of(threads_, [](Thread& each) { return thread_cpu_time(each.thread.native_handle()); });
}

double LoadThreads::work_done() const {
  return sum_of(threads_,
                [](const Thread& each) { return static_cast<double>(each.work.load(std::memory_order_relaxed)); });
}

}  // namespace hostpace
