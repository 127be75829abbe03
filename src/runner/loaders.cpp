#include "runner/loaders.hpp"

#include "gpu/burn.hpp"
#include "system/cpu_set.hpp"

namespace hostpace {
namespace {

// Brief beside a trial, and long beside the error of a sleep.
constexpr Duration part_length = 10ms;
// For each loader, as in PyTorch. Long batches count as shorter ones, so that a trial soon settles.
constexpr int batches_ahead = 2;
constexpr int most_parts_as_batch = 3;

int parts_of_batch(const Config& config) {
  const auto parts = static_cast<int>((config.loader_work + config.loader_wait) / part_length);
  return config.loaders > 0 ? std::max(parts, 1) : 1;
}

}  // namespace

LoaderThreads::LoaderThreads(const Config& config, const Board& board, std::span<const int> homes)
    : config_(config), board_(board), parts_(parts_of_batch(config)), loaders_(config.loaders) {
  for (int part = 0; Loader & loader : loaders_) loader.next_part = part++;
  try {
    for (Loader& loader : loaders_) {
      const auto home = homes.empty() ? std::nullopt : std::optional{homes[threads_.size()]};
      threads_.emplace_back([this, &loader, home] { make_parts(loader, home); });
    }
  } catch (...) {
    stop();
    throw;
  }
}

bool LoaderThreads::has_batch() const {
  return std::ranges::all_of(loaders_, [&](const Loader& loader) { return loader.next_part >= taken_ + parts_; });
}

void LoaderThreads::take_batch() {
  if (threads_.empty()) return prepare_part();
  if (!has_begun_.exchange(true))
    order(batches_ahead * (parts_ + config_.loaders * std::min(parts_, most_parts_as_batch)));
  std::unique_lock lock{mutex_};
  while (!has_batch() && !stopped()) batch_ready_.wait_for(lock, longest_sleep);
  taken_ += parts_;
  if (has_batch()) batch_ready_.notify_one();
  lock.unlock();
  order(parts_);
}

void LoaderThreads::order(int parts) {
  std::unique_lock lock{mutex_};
  const std::int64_t first = std::exchange(ordered_, ordered_ + parts);
  lock.unlock();
  for (int part = 0; part < std::min(parts, config_.loaders); ++part)
    loaders_[(first + part) % config_.loaders].has_order.notify_one();
}

void LoaderThreads::make_parts(Loader& self, std::optional<int> home) {
  const CpuSet all = affinity_of(0);
  if (home) set_affinity(0, {*home});
  for (std::unique_lock lock{mutex_}; !stopped();) {
    if (self.next_part >= ordered_) {
      self.has_order.wait_for(lock, longest_sleep);
      continue;
    }
    lock.unlock();
    if (std::exchange(home, std::nullopt)) set_affinity(0, all);
    prepare_part();
    lock.lock();
    const bool was_awaited = self.next_part < taken_ + parts_;
    self.next_part += config_.loaders;
    if (was_awaited && has_batch()) batch_ready_.notify_one();
  }
}

void LoaderThreads::prepare_part() const {
  sleep_for(config_.loader_wait / parts_, [&] { return stopped(); });
  burn(config_.loader_work / parts_, [&] { return stopped(); });
}

void LoaderThreads::stop() {
  stop_ = true;
  order(config_.loaders);
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace hostpace
