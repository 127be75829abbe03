#include <hostpace/wait.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>

#include "wait/waiter.hpp"

namespace {

constexpr double most_allowance = 0.5;
std::atomic<double> process_allowance{hostpace::wait::default_allowance};

}  // namespace

[[gnu::noinline]] void hostpace_wait_until(int (*done)(void*), void* context, const void* site) {
  using namespace hostpace::wait;
  const int found_errno = errno;
  // Nothing here is undone by unwinding, and CUDA's waits cannot be cancelled either.
  int found_cancelling = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &found_cancelling);
  const auto ask = [&] { return done(context) != 0; };
  if (Waiter* waiter = own_waiter()) {
    waiter->end_stage();
    Ongoing{*waiter, site != nullptr ? site : __builtin_return_address(0), now()}.wait.until(ask);
  } else {
    while (!ask()) relax();
  }
  pthread_setcancelstate(found_cancelling, nullptr);
  errno = found_errno;
}

int hostpace_set_allowance(double share) {
  const bool valid = share >= 0 && share <= most_allowance;
  if (valid) process_allowance.store(share, std::memory_order_relaxed);
  return valid ? 0 : -1;
}

double hostpace_allowance() { return process_allowance.load(std::memory_order_relaxed); }
