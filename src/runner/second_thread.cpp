#include "runner/second_thread.hpp"

#include <utility>

namespace hostpace {

void SecondThread::perform(std::packaged_task<void()> deed) {
  std::future<void> done = deed.get_future();
  {
    const std::scoped_lock lock{mutex_};
    deed_ = std::move(deed);
  }
  has_deed_.notify_one();
  done.get();
}

void SecondThread::serve(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock{mutex_};
    if (!has_deed_.wait(lock, stop, [&] { return deed_.valid(); })) return;
    std::packaged_task<void()> deed = std::exchange(deed_, {});
    lock.unlock();
    deed();
  }
}

}  // namespace hostpace
