#include "runner/loaders.hpp"

#include "gpu/burn.hpp"

namespace hostpace {
namespace {

constexpr int batches_ahead = 2;
// So that a thread which sleeps notices when the trial is stopped.
constexpr Duration longest_loader_sleep = 100ms;

}  // namespace

LoaderThreads::LoaderThreads(const Config& config, const Board& board) : config_(config), board_(board) {
  try {
    while (std::ssize(loaders_) < config.loaders) {
      Loader& loader = loaders_.emplace_back();
      loader.thread = std::thread{[this, &loader] {
        while (take_one(loader, loader.ordered)) {
          prepare_batch();
          add(loader, loader.ready, 1);
        }
      }};
    }
  } catch (...) {
    stop();
    throw;
  }
}

void LoaderThreads::take_batch() {
  if (loaders_.empty()) return prepare_batch();
  if (taken_ == 0) {
    for (Loader& loader : loaders_) add(loader, loader.ordered, batches_ahead);
  }
  Loader& next = loaders_[taken_++ % loaders_.size()];
  if (take_one(next, next.ready)) add(next, next.ordered, 1);
}

bool LoaderThreads::take_one(Loader& loader, int& count) const {
  std::unique_lock lock{loader.mutex};
  while (count == 0 && !stopped()) loader.changed.wait_for(lock, longest_loader_sleep);
  if (stopped()) return false;
  --count;
  return true;
}

void LoaderThreads::add(Loader& loader, int& count, int more) {
  {
    const std::scoped_lock lock{loader.mutex};
    count += more;
  }
  loader.changed.notify_all();
}

void LoaderThreads::prepare_batch() const {
  for (const auto read = Clock::now() + config_.loader_wait; Clock::now() < read && !stopped();)
    std::this_thread::sleep_until(std::min(read, Clock::now() + longest_loader_sleep));
  burn(config_.loader_work, [&] { return stopped(); });
}

void LoaderThreads::stop() {
  stop_ = true;
  for (Loader& loader : loaders_) add(loader, loader.ordered, 0);
  for (Loader& loader : loaders_) {
    if (loader.thread.joinable()) loader.thread.join();
  }
}

}  // namespace hostpace
