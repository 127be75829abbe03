// What happens around a program's launches and waits.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>

#include "preload/copies.hpp"
#include "preload/tally.hpp"

namespace hostpace::preload {

/// One call from the program.
struct Call {
  const void* caller;
  /// What a null stream means in the ABI that was called.
  CUstream default_stream;

  [[nodiscard]] CUstream stream(CUstream given = nullptr) const { return given != nullptr ? given : default_stream; }
};

/// Lives across a launch. `work` is a kernel or a graph.
class Launching {
 public:
  Launching(const void* work, std::uint64_t blocks);
  Launching(const Launching&) = delete;
  Launching& operator=(const Launching&) = delete;
  ~Launching();
};

/// Lives across one of CUDA's waits: has the driver wait as the user chose, and counts the wait.
class Waiting {
 public:
  Waiting(const Call& call, Counter kind) { begin(call, kind, 0); }
  /// Does nothing unless the copy `waits`.
  Waiting(const Call& call, const Copy& copy, bool waits);
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

 private:
  void begin(const Call& call, Counter kind, std::size_t bytes);
  void record(Duration length);

  Sheet* sheet_ = nullptr;
  bool adaptive_ = false;
  Duration start_{};  ///< The adaptive wait keeps its own.
  std::optional<Duration> cpu_at_start_;
  std::optional<long> sleeps_at_start_;  ///< Only until the driver has been seen to yield.
  Duration silent_from_{};
};

}  // namespace hostpace::preload
