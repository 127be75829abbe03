// Background CPU work. The threads are part of this process, so none can outlive it.
#pragma once

#include <atomic>
#include <future>
#include <list>
#include <thread>

#include "system/placement.hpp"

namespace hostpace {

/// Gives the calling thread a load's priority, and checks that it has it. That cannot be undone without privileges.
void lower_priority(LoadPriority priority);

class LoadThreads : boost::noncopyable {
 public:
  /// Returns once a thread is running on each of `cpus`.
  LoadThreads(const Host& host, std::span<const CpuSet> cpus, LoadKind kind, LoadPriority priority, std::uint64_t seed);
  ~LoadThreads() { stop(); }

  [[nodiscard]] Duration cpu_time();
  /// In units that can be compared within one kind of load.
  [[nodiscard]] double work_done() const;
  /// Where each thread runs, as the kernel reports it.
  [[nodiscard]] const std::vector<std::string>& cpus() const { return cpus_; }

 private:
  struct alignas(64) Thread {
    std::atomic<std::uint64_t> work{0};
    std::promise<CpuSet> started;
    std::thread thread;
  };
  void keep_busy(Thread& self, LoadKind kind, std::uint64_t seed);
  void stop();

  std::promise<void> start_;
  std::shared_future<void> all_started_ = start_.get_future();
  std::atomic<bool> stop_{false};
  std::list<Thread> threads_;
  std::vector<std::string> cpus_;
};

}  // namespace hostpace
