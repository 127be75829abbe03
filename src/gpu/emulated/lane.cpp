#include "gpu/emulated/lane.hpp"

#include <sched.h>

#include <cstring>
#include <thread>

#include "gpu/emulated/costs.hpp"

namespace hostpace::emulated {
namespace {

// A blocked waiter notices a cancellation within this.
constexpr Duration longest_block = 250ms;

/// CUDA's default spins, unless the process has more contexts than the machine has CPUs.
DeviceFlag behaviour_of(const Config& config) {
  const DeviceFlag flag = device_flag_for(config.wait);
  if (flag != DeviceFlag::automatic) return flag;
  const int contexts = config.driver == DriverKind::processes ? 1 : config.gpus;
  return contexts > static_cast<int>(std::thread::hardware_concurrency()) ? DeviceFlag::yield : DeviceFlag::spin;
}

}  // namespace

EmulatedLane::EmulatedLane(const Config& config, std::uint64_t seed, InterruptThread& interrupts,
                           const std::atomic<bool>& cancelled)
    : config_(config),
      shape_(timed_shape(config, seed)),
      cancelled_(cancelled),
      behaviour_(behaviour_of(config)),
      sleeper_(interrupts) {
  if (!config.has_copies()) return;
  if (config.host_memory == HostMemory::pinned) {
    for (const Bytes bytes : {config.upload, config.download})
      copy_time_ += bytes > Bytes{} ? link_time(bytes) + copy_latency : 0s;
    return;
  }
  pageable_.assign(std::max(config.upload, config.download).count, std::byte{1});
  staging_.assign(staging_size.count, std::byte{1});
  const auto start = Clock::now();
  if (config.upload > Bytes{}) upload();
  if (config.download > Bytes{}) download();
  synchronize();
  copy_time_ = Clock::now() - start;
}

Clock::time_point EmulatedLane::enqueue(Duration work, Duration gap) {
  return idle_at_ = std::max(Clock::now() + start_latency, idle_at_ + gap) + work;
}

Duration EmulatedLane::link_time(Bytes bytes) const {
  return std::chrono::round<Duration>(hostpace::copy_time(config_.link.value_or(Link{}), bytes));
}

void EmulatedLane::upload() {
  burn(copy_cpu);
  if (pageable_.empty()) {
    enqueue(link_time(config_.upload) + copy_latency, kernel_gap);
    return;
  }
  // The CPU fills one buffer while the link empties the other.
  Clock::time_point buffer_free;
  for (std::uint64_t done = 0; done < config_.upload.count && !cancelled_; done += staging_size.count) {
    const Bytes part{std::min(staging_size.count, config_.upload.count - done)};
    wait_as_flag_says(std::exchange(buffer_free, idle_at_));
    std::memcpy(staging_.data(), &pageable_[done], part.count);
    enqueue(link_time(part), {});
  }
}

void EmulatedLane::launch(bool counts) {
  if (config_.graphs) burn(graph_launch_cpu);
  for (int kernel = 0; kernel < config_.depth; ++kernel) {
    if (!config_.graphs) burn(launch_cpu);
    const Duration length{timed_length_ns(shape_, launches_++)};
    enqueue(length, config_.graphs ? graph_kernel_gap : kernel_gap);
    if (counts) busy_ += length;
  }
}

void EmulatedLane::download() {
  burn(copy_cpu);
  if (pageable_.empty()) {
    enqueue(link_time(config_.download) + copy_latency, kernel_gap);
    return;
  }
  // The link fills one buffer while the CPU empties the other.
  const auto part_at = [&](std::uint64_t done) {
    return Bytes{std::min(staging_size.count, config_.download.count - done)};
  };
  enqueue(link_time(part_at(0)) + copy_latency, kernel_gap);
  for (std::uint64_t done = 0; done < config_.download.count && !cancelled_; done += staging_size.count) {
    const auto arrival = idle_at_;
    if (done + staging_size.count < config_.download.count) enqueue(link_time(part_at(done + staging_size.count)), {});
    wait_as_flag_says(arrival);
    std::memcpy(&pageable_[done], staging_.data(), part_at(done).count);
  }
}

void EmulatedLane::synchronize() {
  burn(synchronize_cpu);
  wait_as_flag_says(idle_at_);
}

void EmulatedLane::synchronize_blocking_event() {
  burn(synchronize_cpu);
  block_until(idle_at_);
}

void EmulatedLane::wait_adaptively() { wait::await_stream(*this, this); }

bool EmulatedLane::finished() {
  burn(query_cpu);
  return reached(idle_at_ + completion_latency);
}

bool EmulatedLane::place_mark() {
  burn(mark_cpu);
  mark_time_ = std::max(Clock::now() + start_latency, idle_at_ + mark_latency);
  return true;
}

void EmulatedLane::wait_as_flag_says(Clock::time_point time) {
  if (behaviour_ == DeviceFlag::blocking) return block_until(time);
  while (!reached(time + completion_latency)) {
    if (behaviour_ == DeviceFlag::yield) {
      sched_yield();
    } else {
      wait::relax();
    }
  }
}

void EmulatedLane::block_until(Clock::time_point time) {
  while (!reached(time + completion_latency)) {
    burn(blocking_cpu);
    const auto now = Clock::now();
    const Duration idle_exit = std::clamp<Duration>((time - now) / wait_per_idle_exit, {}, longest_idle_exit);
    sleeper_.block(std::min(time + interrupt_latency + idle_exit, now + longest_block));
  }
}

}  // namespace hostpace::emulated
