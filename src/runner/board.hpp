// What the workers of a trial and its coordinator tell each other, whether they are threads or processes.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <string_view>

#include "gpu/backend.hpp"
#include "preload/histogram.hpp"
#include "system/descriptor.hpp"
#include "wait/latest_waiters.hpp"

namespace hostpace {

enum class Phase { setting_up, warming_up, measuring, closing, stopped };

/// Text in shared memory, cut to fit.
class FixedText {
 public:
  void set(std::string_view text) { letters_[text.copy(letters_.data(), letters_.size() - 1)] = '\0'; }
  [[nodiscard]] std::string get() const { return letters_.data(); }

 private:
  std::array<char, 1024> letters_{};
};

/// A barrier that ends each step: of the GPUs in lockstep, or of one GPU's threads.
class Barrier {
 public:
  /// Returns the ticket to wait on. The last of `parties` to arrive lets all through.
  std::uint32_t arrive(int parties);
  [[nodiscard]] bool passed(std::uint32_t ticket) const { return generation_ != ticket; }
  /// Sleeps until the barrier may have been passed, or for a short time.
  void block(std::uint32_t ticket);

 private:
  std::atomic<int> arrived_{0};
  std::atomic<int> blocked_{0};
  std::atomic<std::uint32_t> generation_{0};
};

/// Each plain field is written before the `state` that announces it.
struct alignas(64) WorkerReport {
  enum class State { starting, ready, measuring, measured, failed };
  std::atomic<State> state{State::starting};
  /// Rounds begun in the current phase. A round is a step, or a turn of each kernel length and each loader.
  std::atomic<int> rounds{0};

  /// In the report of a GPU's first thread, for all of its threads.
  Barrier threads_barrier;

  // When ready.
  FixedText cpus;
  FixedText memory_nodes;
  FixedText exchange_path;
  Seconds copy_time{};

  // When measured. The window runs from the start of a step to the end of one.
  DeviceFlag flag{};
  std::int64_t steps = 0;
  Duration window{};
  Duration busy{};
  double sleeps = 0;
  double preemptions = 0;
  Histogram step_lengths;

  // When failed.
  FixedText error;
};

/// Anonymous shared memory, which goes with the last process that has it, however that ends.
class Board {
 public:
  /// It has a report for the first thread of each GPU, then for the second of each, and so on.
  explicit Board(int workers);
  /// Maps the board that a parent made.
  Board(int workers, Descriptor inherited);

  [[nodiscard]] int descriptor() const { return memory_.number(); }
  [[nodiscard]] std::atomic<Phase>& phase() const { return header_->phase; }
  [[nodiscard]] bool stopped() const { return phase().load(std::memory_order_relaxed) == Phase::stopped; }
  [[nodiscard]] Barrier& barrier() const { return header_->barrier; }
  [[nodiscard]] wait::LatestWaiters& latest_waiters() const { return header_->latest_waiters; }
  [[nodiscard]] std::span<WorkerReport> reports() const { return reports_; }

 private:
  struct Header {
    alignas(64) std::atomic<Phase> phase{Phase::setting_up};
    alignas(64) Barrier barrier;
    wait::LatestWaiters latest_waiters{};
  };

  Descriptor memory_;
  std::shared_ptr<Header> header_;
  std::span<WorkerReport> reports_;
};

}  // namespace hostpace
