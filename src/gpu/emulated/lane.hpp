// An emulated stream: a queue of deadlines. Waits learn of them only as they would from a card, by asking.
#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "experiment/step.hpp"
#include "gpu/backend.hpp"
#include "gpu/costs.hpp"
#include "gpu/emulated/interrupts.hpp"
#include "gpu/emulated/links.hpp"

namespace hostpace::emulated {

class EmulatedLane final : public Lane {
 public:
  EmulatedLane(const Config& config, int worker, std::uint64_t seed, InterruptThread& interrupts, Links& links,
               std::atomic<Clock::time_point>& card_free, const std::atomic<bool>& cancelled);

  void upload() override;
  void launch(int kernels, bool counts) override;
  void exchange() override;
  void download() override;
  void join() override;
  void seal() override;

  void synchronize() override;
  void synchronize_blocking_event() override;
  void wait_adaptively(const void* site) override;
  bool finished() override;
  void drain() const override;

  Duration busy_time() override { return busy_; }
  [[nodiscard]] DeviceFlag device_flag() const override { return traits_of(config_.wait).flag; }
  [[nodiscard]] std::span<const std::byte> host_buffer() const override { return pageable_; }
  [[nodiscard]] Seconds copy_time() const override { return copy_time_; }
  [[nodiscard]] std::string exchange_path() const override { return {}; }

 private:
  /// Spends the CPU time of a call that queues work. A graph's later parts need no call.
  void call(bool may_be_in_graph);
  /// When work that is queued now, on a stream that is idle from `idle_at`, can begin.
  [[nodiscard]] static Clock::time_point next_start(Clock::time_point idle_at, Micros gap);
  /// When the stream that has the copies goes idle.
  Clock::time_point& copies_end() { return config_.overlap ? second_stream_end_ : kernels_end_; }
  /// The later parts of a staged copy follow the first without a pause.
  enum class Piece { first, later };
  void enqueue_copy(Direction direction, Bytes bytes, Piece piece);
  [[nodiscard]] bool reached(Clock::time_point time) const { return Clock::now() >= time || cancelled_; }
  void wait_as_flag_says(Clock::time_point time);
  void block_until(Clock::time_point time);

  const Config config_;
  const std::size_t worker_;
  const TimedShape shape_;
  Links* links_;
  std::atomic<Clock::time_point>& card_free_;  ///< Of the kernels of all its threads.
  const std::atomic<bool>& cancelled_;
  DeviceFlag behaviour_;
  Sleeper sleeper_;
  std::vector<std::byte> pageable_;
  std::vector<std::byte> staging_;
  Seconds copy_time_{};

  std::uint64_t launches_ = 0;
  Duration busy_{};
  bool called_since_wait_ = false;
  bool graph_launched_ = false;
  Clock::time_point kernels_end_;
  Clock::time_point second_stream_end_;
  std::deque<Clock::time_point> steps_end_;  ///< Of those that a wait leaves out.
  Clock::time_point idle_at_;                ///< When what is awaited ends.
};

}  // namespace hostpace::emulated
