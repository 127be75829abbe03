// One worker's streams on a real card.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <map>
#include <vector>

#include "experiment/step.hpp"
#include "gpu/cuda/timed_card.hpp"
#include "gpu/cuda/workloads.hpp"

namespace hostpace::cuda {

/// One for its kernels; another if copies overlap them; and another to wait on, if the thread runs ahead.
std::size_t streams_per_lane(const Config& config);

class CudaLane final : public Lane {
 public:
  /// Its streams are the card's from `first_stream` on. `next` is the next card of the ring, and may be its own.
  CudaLane(const TimedCard& card, std::size_t first_stream, Device& next, const Config& config, std::uint64_t seed);
  ~CudaLane() override;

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

  Duration busy_time() override;
  [[nodiscard]] DeviceFlag device_flag() const override;
  [[nodiscard]] std::span<const std::byte> host_buffer() const override { return host_; }
  [[nodiscard]] Seconds copy_time() const override { return copy_time_; }
  [[nodiscard]] std::string exchange_path() const override { return exchange_path_; }

 private:
  /// One thread may drive several cards, and a second thread starts with none.
  void bind() const {
    if (config_.driver == DriverKind::single || config_.has_second_thread()) device_.bind();
  }
  void launch_kernel(bool counts);
  Owned<CUgraphExec> capture(int kernels, bool counts);
  void prepare_copies();
  void prepare_exchange();
  /// Times `copy`, sets `hold` so that it takes as long as over the imitated link, and returns how long it then takes.
  Seconds calibrate(void (CudaLane::*copy)(), Bytes size, Duration& hold, bool must_keep_up);

  const TimedCard& card_;
  Device& device_;
  Device& next_;
  CUstream stream_;
  CUstream copies_;
  CUstream awaited_;
  const Config config_;
  const TimedShape shape_;

  Owned<CUdeviceptr> state_;
  /// Unset for timed kernels, which keep their own count of launches.
  std::optional<StepWork> work_;
  std::uint64_t work_launches_ = 0;
  Owned<CUevent> blocking_event_;
  std::map<std::pair<int, bool>, Owned<CUgraphExec>> graphs_;  ///< By their kernels, and whether those count.
  Owned<CUevent> copies_done_;
  /// Set where threads share the stream, so that none waits for what the others queued after its own work.
  Owned<CUevent> own_work_done_;
  std::vector<Owned<CUevent>> steps_done_;  ///< A ring, of the steps that a wait leaves out.
  std::size_t steps_sealed_ = 0;
  bool has_queued_ = false;  ///< On `stream_`, since the last seal.

  Owned<void*> pinned_;
  /// Aligned as frameworks align theirs, since the driver copies other memory more slowly.
  std::vector<std::byte, boost::alignment::aligned_allocator<std::byte, 64>> pageable_;
  std::span<std::byte> host_;
  /// Uploads come from this, where the runner makes up their time. Its pages are all one, and so stay in the cache.
  /// That makes the real copy as quick in a step as when it was timed.
  std::shared_ptr<const std::byte> zeros_;
  Owned<CUdeviceptr> on_card_;
  Duration upload_hold_{};
  Duration download_hold_{};
  Seconds copy_time_{};

  const RingCopies ring_;
  Owned<CUdeviceptr> sent_;
  Owned<CUdeviceptr> on_next_;
  Duration exchange_hold_{};
  std::string exchange_path_;
};

}  // namespace hostpace::cuda
