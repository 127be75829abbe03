// One worker's stream on a real card.
#pragma once

#include <array>
#include <vector>

#include "gpu/cuda/step_work.hpp"
#include "gpu/cuda/timed_card.hpp"

namespace hostpace::cuda {

class CudaLane final : public Lane {
 public:
  CudaLane(const TimedCard& card, CUstream stream, const Config& config, std::uint64_t seed);
  ~CudaLane() override;

  void upload() override;
  void launch(bool counts) override;
  void download() override;

  void synchronize() override;
  void synchronize_blocking_event() override;
  void wait_adaptively() override;
  bool finished() override;

  Duration busy_time() override;
  [[nodiscard]] DeviceFlag device_flag() const override;
  [[nodiscard]] std::span<const std::byte> host_buffer() const override { return host_; }
  [[nodiscard]] Seconds copy_time() const override { return copy_time_; }

 private:
  /// One thread may drive several cards.
  void bind() const {
    if (config_.driver == DriverKind::single) device_.bind();
  }
  void launch_kernels(bool counts);
  Owned<CUgraphExec> capture(bool counts);
  void prepare_copies();
  /// Times `copy`, and returns how long to hold the stream so that it takes as long as over the imitated link.
  Duration calibrate(void (CudaLane::*copy)(), Bytes size);

  const TimedCard& card_;
  Device& device_;
  CUstream stream_;
  const Config config_;
  const TimedShape shape_;

  Owned<CUdeviceptr> state_;
  /// Unset for timed kernels, which keep their own count of launches.
  std::optional<StepWork> work_;
  std::uint64_t work_launches_ = 0;
  Owned<CUevent> blocking_event_;
  std::array<Owned<CUgraphExec>, 2> graphs_;  ///< By whether their kernels count.

  Owned<void*> pinned_;
  std::vector<std::byte> pageable_;
  std::span<std::byte> host_;
  Owned<CUdeviceptr> on_card_;
  Duration upload_hold_{};
  Duration download_hold_{};
  Seconds copy_time_{};
};

}  // namespace hostpace::cuda
