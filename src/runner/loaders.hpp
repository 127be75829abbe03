// The threads that prepare one GPU's batches.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "runner/board.hpp"

namespace hostpace {

/// They share the parts of each batch. Were each to make whole ones, as PyTorch's do, the mean rate would be the same,
/// but batches would come in bursts, and a trial would need many seconds to find it.
class LoaderThreads : boost::noncopyable {
 public:
  /// They run where the calling thread may, and do nothing until the first batch is asked for.
  LoaderThreads(const Config& config, const Board& board);
  ~LoaderThreads() { stop(); }

  /// Sleeps until the next batch is ready, or the trial has stopped. With no loaders, it prepares the batch itself.
  void take_batch();

 private:
  struct Stock {
    int taken_at_once = 1;
    int parts = 0;
    std::condition_variable enough;
  };
  [[nodiscard]] bool stopped() const { return stop_.load(std::memory_order_relaxed) || board_.stopped(); }
  /// Waits until there is enough. False if the trial stopped first.
  bool take(Stock& stock);
  void add(Stock& stock, int parts);
  void prepare_part() const;
  void stop();

  const Config& config_;
  const Board& board_;
  const int parts_;  ///< Of a batch.
  std::atomic<bool> stop_{false};
  std::mutex mutex_;
  Stock ordered_;
  Stock ready_{parts_};
  bool has_begun_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace hostpace
