// The thread that makes a worker's backward passes.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace hostpace {

/// It runs where the thread that made it may. Each of the two sleeps while the other works, as in PyTorch.
class SecondThread : boost::noncopyable {
 public:
  /// Returns when the second thread has done it, and throws what that threw.
  void perform(std::packaged_task<void()> deed);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_deed_;
  std::packaged_task<void()> deed_;
  std::jthread thread_{std::bind_front(&SecondThread::serve, this)};
};

}  // namespace hostpace
