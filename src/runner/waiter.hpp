// Each wait mode, in terms of what a lane offers.
#pragma once

#include <boost/circular_buffer.hpp>

#include "gpu/backend.hpp"
#include "runner/board.hpp"

namespace hostpace {

class Waiter {
 public:
  explicit Waiter(WaitMode mode) : mode_(mode) {}

  /// So many more kernels come before the next wait.
  void expect(int kernels) { kernels_ += kernels; }
  void wait(Lane& lane);
  /// Whether the mode is a device flag, which the waits hidden in pageable copies follow too.
  [[nodiscard]] bool is_device_flag() const;

 private:
  void spin_yield_block(Lane& lane) const;
  void sleep_for_shortest(Lane& lane);

  static constexpr std::size_t remembered_waits = 20;

  WaitMode mode_;
  std::uintptr_t kernels_ = 0;
  boost::circular_buffer<Duration> recent_{remembered_waits};
};

/// Waits for the other workers as it would for the GPU, since a real all-reduce is a wait on the GPU.
void pass_barrier(const Board& board, Barrier& barrier, int parties, WaitMode mode);

}  // namespace hostpace
