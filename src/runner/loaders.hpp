// The threads that prepare one GPU's batches.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runner/board.hpp"

namespace hostpace {

/// Batches are cut into parts, which the loaders make in turn, so the slowest sets the pace, as it does in PyTorch.
/// There a part is a whole batch. Long ones would come in bursts, and a trial would need many seconds to find the rate.
class LoaderThreads : boost::noncopyable {
 public:
  /// They run where the calling thread may, and do nothing until the first batch is asked for.
  /// Each begins its work on its home, if they have any.
  LoaderThreads(const Config& config, const Board& board, std::span<const int> homes = {});
  ~LoaderThreads() { stop(); }

  /// Sleeps until the next batch is ready, or the trial has stopped. With no loaders, it prepares the batch itself.
  /// Several threads may call it.
  void take_batch();

 private:
  struct Loader {
    /// The parts are numbered through all the batches.
    std::int64_t next_part = 0;
    std::condition_variable has_order;
  };
  [[nodiscard]] bool stopped() const { return stop_.load(std::memory_order_relaxed) || board_.stopped(); }
  [[nodiscard]] bool has_batch() const;
  void make_parts(Loader& self, std::optional<int> home);
  void order(int parts);
  void prepare_part() const;
  void stop();

  const Config& config_;
  const Board& board_;
  const int parts_;  ///< Of a batch.
  std::atomic<bool> stop_{false};
  std::atomic<bool> has_begun_{false};
  std::mutex mutex_;
  std::int64_t ordered_ = 0;
  std::int64_t taken_ = 0;
  std::condition_variable batch_ready_;
  std::vector<Loader> loaders_;
  std::vector<std::thread> threads_;
};

}  // namespace hostpace
