// The threads that prepare one GPU's batches. Like PyTorch's, they keep two batches ahead each, and are taken in turn.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "runner/board.hpp"

namespace hostpace {

class LoaderThreads : boost::noncopyable {
 public:
  /// They run where the calling thread may, and do nothing until the first batch is asked for.
  LoaderThreads(const Config& config, const Board& board);
  ~LoaderThreads() { stop(); }

  /// Sleeps until the next batch is ready, or the trial has stopped. With no loaders, it prepares the batch itself.
  void take_batch();

 private:
  struct Loader {
    std::mutex mutex;
    std::condition_variable changed;
    int ordered = 0;
    int ready = 0;
    std::thread thread;
  };
  [[nodiscard]] bool stopped() const { return stop_.load(std::memory_order_relaxed) || board_.stopped(); }
  /// Waits until `count`, one of the loader's, is above zero, and lowers it. False if the trial stopped first.
  bool take_one(Loader& loader, int& count) const;
  static void add(Loader& loader, int& count, int more);
  void prepare_batch() const;
  void stop();

  const Config& config_;
  const Board& board_;
  std::atomic<bool> stop_{false};
  std::deque<Loader> loaders_;
  std::size_t taken_ = 0;
};

}  // namespace hostpace
