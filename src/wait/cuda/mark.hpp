// A word of host memory that a stream writes when it gets there.
#pragma once

#include <atomic>
#include <cstdint>

#include "wait/cuda/driver.hpp"

namespace hostpace::wait {

struct MarkSlot;

/// Holds one of a context's words from `place` until it is destroyed.
class Mark {
 public:
  Mark() = default;
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark();

  /// Queues the write. False when that cannot be done, for whatever reason.
  bool place(const Driver& cuda, CUstream stream);
  [[nodiscard]] bool written() const;

 private:
  MarkSlot* slot_ = nullptr;
  std::uint32_t value_ = 0;
};

}  // namespace hostpace::wait
