// A card that is ready to run timed kernels, on a stream for each of its workers.
#pragma once

#include <atomic>
#include <boost/core/noncopyable.hpp>
#include <vector>

#include "gpu/cuda/api.hpp"

namespace hostpace::cuda {

/// Streams beyond the card's hardware queues would share one, and wait for each other.
inline constexpr int most_streams = 32;

class TimedCard : boost::noncopyable {
 public:
  explicit TimedCard(Device& device);
  ~TimedCard();

  /// Sets the device's flag, and makes sure of `streams` streams whose kernels really overlap.
  void prepare(DeviceFlag flag, std::size_t streams);
  void cancel() { *cancelled_ = 1; }
  [[nodiscard]] bool is_cancelled() const { return *cancelled_ != 0; }

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] CUstream stream(std::size_t index) const { return streams_.at(index).get(); }
  /// Of the calling thread's context.
  [[nodiscard]] DeviceFlag flag() const;

  void launch_timed(CUstream stream, TimedShape shape, CUdeviceptr state, bool counts) const;
  void launch_hold(CUstream stream, Duration length) const;

 private:
  void launch(CUfunction function, CUstream stream, std::span<void*> arguments) const;
  void verify_overlap() const;

  Device& device_;
  Owned<CUmodule> module_;
  CUfunction timed_ = nullptr;
  CUfunction hold_ = nullptr;
  Owned<void*> cancel_memory_;
  std::atomic<int>* cancelled_ = nullptr;
  CUdeviceptr cancelled_on_card_ = 0;
  std::vector<Owned<CUstream>> streams_;
  std::size_t verified_streams_ = 1;
};

}  // namespace hostpace::cuda
