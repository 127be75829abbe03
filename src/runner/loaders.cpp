#include "runner/loaders.hpp"

#include "gpu/burn.hpp"

namespace hostpace {
namespace {

// Brief beside a trial, and long beside the error of a sleep.
constexpr Duration part_length = 10ms;
constexpr int batches_ahead = 2;
// So that a thread which sleeps notices when the trial is stopped.
constexpr Duration longest_loader_sleep = 100ms;

int parts_of_batch(const Config& config) {
  const auto parts = static_cast<int>((config.loader_work + config.loader_wait) / part_length);
  return config.loaders > 0 ? std::max(parts, 1) : 1;
}

}  // namespace

LoaderThreads::LoaderThreads(const Config& config, const Board& board)
    : config_(config), board_(board), parts_(parts_of_batch(config)) {
  try {
    while (std::ssize(threads_) < config.loaders) {
      threads_.emplace_back([this] {
        while (take(ordered_)) {
          prepare_part();
          add(ready_, 1);
        }
      });
    }
  } catch (...) {
    stop();
    throw;
  }
}

void LoaderThreads::take_batch() {
  if (threads_.empty()) return prepare_part();
  if (!std::exchange(has_begun_, true)) add(ordered_, batches_ahead * parts_ + config_.loaders);
  if (take(ready_)) add(ordered_, parts_);
}

bool LoaderThreads::take(Stock& stock) {
  std::unique_lock lock{mutex_};
  while (stock.parts < stock.taken_at_once && !stopped()) stock.enough.wait_for(lock, longest_loader_sleep);
  if (stopped()) return false;
  stock.parts -= stock.taken_at_once;
  return true;
}

void LoaderThreads::add(Stock& stock, int parts) {
  std::unique_lock lock{mutex_};
  stock.parts += parts;
  const int takers = std::min(parts, stock.parts / stock.taken_at_once);
  lock.unlock();
  for (int taker = 0; taker < takers; ++taker) stock.enough.notify_one();
}

void LoaderThreads::prepare_part() const {
  for (const auto read = Clock::now() + config_.loader_wait / parts_; Clock::now() < read && !stopped();)
    std::this_thread::sleep_until(std::min(read, Clock::now() + longest_loader_sleep));
  burn(config_.loader_work / parts_, [&] { return stopped(); });
}

void LoaderThreads::stop() {
  stop_ = true;
  add(ordered_, config_.loaders);
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace hostpace
