#include "gpu/emulated/lane.hpp"

#include <sched.h>

#include <cstring>
#include <hostpace/wait.hpp>
#include <thread>

#include "gpu/emulated/costs.hpp"
#include "wait/time.hpp"

namespace hostpace::emulated {
namespace {

constexpr CudaCosts costs;
constexpr Bytes staging_size = CudaCosts::staging_buffer;
constexpr Duration start_latency = as_duration(CudaCosts::round_trip / 2);
constexpr Duration copy_latency = as_duration(CudaCosts::copy_start);
constexpr Duration synchronize_cpu = as_duration(costs.synchronize);
constexpr Duration query_cpu = as_duration(CudaCosts::query);
// From the end of a stream's work until the driver's wait returns.
constexpr Duration completion_latency = start_latency + synchronize_cpu;

// A blocked waiter notices a cancellation within this.
constexpr Duration longest_block = 250ms;

/// CUDA's default spins, unless the process has more contexts than the machine has CPUs.
DeviceFlag behaviour_of(const Config& config) {
  const DeviceFlag flag = traits_of(config.wait).flag;
  if (flag != DeviceFlag::automatic) return flag;
  const int contexts = config.driver == DriverKind::processes ? 1 : config.gpus;
  return contexts > static_cast<int>(std::thread::hardware_concurrency()) ? DeviceFlag::yield : DeviceFlag::spin;
}

}  // namespace

EmulatedLane::EmulatedLane(const Config& config, int worker, std::uint64_t seed, InterruptThread& interrupts,
                           Links& links, std::atomic<Clock::time_point>& card_free, const std::atomic<bool>& cancelled)
    : config_(config),
      worker_(worker),
      shape_(timed_shape(config, seed)),
      links_(&links),
      card_free_(card_free),
      cancelled_(cancelled),
      behaviour_(behaviour_of(config)),
      sleeper_(interrupts),
      steps_end_(static_cast<std::size_t>(steps_ahead(config))) {
  if (!config.has_copies()) return;
  if (config.host_memory == HostMemory::pinned) {
    for (const Bytes bytes : {config.upload, config.download})
      copy_time_ += bytes > Bytes{} ? links.time_alone({worker_, {}, bytes, config.link}) + copy_latency : 0s;
    return;
  }
  pageable_.assign(std::max(config.upload, config.download).count, std::byte{1});
  staging_.assign(staging_size.count, std::byte{1});
  // Other workers time their copies now too, and must not be in the way.
  Links alone{links.routes()};
  links_ = &alone;
  const auto start = Clock::now();
  if (config.upload > Bytes{}) upload();
  if (config.download > Bytes{}) download();
  wait_as_flag_says(copies_end());
  copy_time_ = Clock::now() - start;
  links_ = &links;
}

void EmulatedLane::call(bool may_be_in_graph) {
  if (may_be_in_graph && config_.graphs && std::exchange(graph_launched_, true)) return;
  const Micros on_card = as_micros(config_.kernel) * config_.depth / std::max(config_.waits, 1);
  const Micros cpu = std::exchange(called_since_wait_, true) ? costs.queued_launch : costs.first_call(on_card);
  burn(as_duration(cpu * costs.contended(config_)));
}

Clock::time_point EmulatedLane::next_start(Clock::time_point idle_at, Micros gap) {
  return std::max(Clock::now() + start_latency, idle_at + as_duration(gap));
}

void EmulatedLane::enqueue_copy(Direction direction, Bytes bytes, Piece piece) {
  const auto start =
      piece == Piece::first ? next_start(copies_end(), costs.kernel_gap) + copy_latency : next_start(copies_end(), 0);
  copies_end() = links_->book({worker_, direction, bytes, config_.link}, start);
}

void EmulatedLane::upload() {
  call(false);
  if (pageable_.empty()) {
    enqueue_copy(Direction::up, config_.upload, Piece::first);
    return;
  }
  // The CPU fills one buffer while the link empties the other.
  Clock::time_point buffer_free;
  for (std::uint64_t done = 0; done < config_.upload.count && !cancelled_; done += staging_size.count) {
    const Bytes part{std::min(staging_size.count, config_.upload.count - done)};
    wait_as_flag_says(std::exchange(buffer_free, copies_end()));
    std::memcpy(staging_.data(), &pageable_[done], part.count);
    enqueue_copy(Direction::up, part, Piece::later);
  }
}

void EmulatedLane::launch(int kernels, bool counts) {
  call(true);
  const Duration gap = as_duration(costs.gap(config_.graphs));
  Duration busy{};
  for (int kernel = 0; kernel < kernels; ++kernel) busy += Duration{timed_length_ns(shape_, launches_++)};
  const auto end_after = [&](Clock::time_point others) {
    return next_start(std::max(kernels_end_, others), costs.gap(config_.graphs)) + busy + (kernels - 1) * gap;
  };
  Clock::time_point others = card_free_;
  Clock::time_point end = end_after(others);
  while (!card_free_.compare_exchange_weak(others, end)) end = end_after(others);
  kernels_end_ = end;
  if (counts) busy_ += busy;
}

void EmulatedLane::exchange() {
  call(true);
  const RingCopies ring = ring_copies(config_);
  const auto start = next_start(copies_end(), costs.kernel_gap) + ring.copies * copy_latency;
  const std::size_t next = (worker_ + 1) % static_cast<std::size_t>(config_.gpus);
  copies_end() = std::max(links_->book({worker_, Direction::down, ring.total(), config_.link}, start),
                          links_->book({next, Direction::up, ring.total(), config_.link}, start));
}

void EmulatedLane::download() {
  call(false);
  if (pageable_.empty()) {
    enqueue_copy(Direction::down, config_.download, Piece::first);
    return;
  }
  // The link fills one buffer while the CPU empties the other.
  const auto part_at = [&](std::uint64_t done) {
    return Bytes{std::min(staging_size.count, config_.download.count - done)};
  };
  enqueue_copy(Direction::down, part_at(0), Piece::first);
  for (std::uint64_t done = 0; done < config_.download.count && !cancelled_; done += staging_size.count) {
    const auto arrival = copies_end();
    if (done + staging_size.count < config_.download.count)
      enqueue_copy(Direction::down, part_at(done + staging_size.count), Piece::later);
    wait_as_flag_says(arrival);
    std::memcpy(&pageable_[done], staging_.data(), part_at(done).count);
  }
  if (!config_.overlap) called_since_wait_ = false;
}

void EmulatedLane::join() { kernels_end_ = std::max(kernels_end_, second_stream_end_); }

void EmulatedLane::seal() {
  steps_end_.push_back(kernels_end_);
  idle_at_ = steps_end_.front();
  steps_end_.pop_front();
  called_since_wait_ = graph_launched_ = false;
}

void EmulatedLane::synchronize() {
  burn(synchronize_cpu);
  wait_as_flag_says(idle_at_);
}

void EmulatedLane::synchronize_blocking_event() {
  burn(synchronize_cpu);
  block_until(idle_at_);
}

void EmulatedLane::wait_adaptively(const void* site) {
  burn(synchronize_cpu);
  wait_until([&] { return reached(idle_at_ + completion_latency); }, site);
}

bool EmulatedLane::finished() {
  burn(query_cpu);
  return reached(idle_at_ + completion_latency);
}

void EmulatedLane::drain() const {
  while (!reached(kernels_end_)) std::this_thread::sleep_until(std::min(kernels_end_, Clock::now() + longest_block));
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
