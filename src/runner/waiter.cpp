#include "runner/waiter.hpp"

#include <algorithm>
#include <bit>
#include <hostpace/wait.hpp>
#include <thread>

#include "experiment/rival_waits.hpp"
#include "gpu/burn.hpp"
#include "wait/sites.hpp"
#include "wait/time.hpp"

namespace hostpace {
namespace {

// So that Ctrl-C, which ends the kernel early, is noticed.
constexpr Duration longest_unbroken_sleep = 250ms;

}  // namespace

bool Waiter::is_device_flag() const { return traits_of(mode_).in_driver; }

void Waiter::wait(Lane& lane) {
  switch (mode_) {
    case WaitMode::adaptive:
      // A program's long and short waits are at different places in its code, and so have their own forecasts.
      return lane.wait_adaptively(wait::joined(&lane, std::bit_cast<const void*>(std::exchange(kernels_, 0))));
    case WaitMode::blocking_event:
      return lane.synchronize_blocking_event();
    case WaitMode::spin_yield_block:
      return spin_yield_block(lane);
    case WaitMode::shortest_of_20:
      return sleep_for_shortest(lane);
    case WaitMode::sleep_poll:
      while (!lane.finished()) std::this_thread::sleep_for(rival::poll_sleep);
      return;
    case WaitMode::automatic:
    case WaitMode::spin:
    case WaitMode::yield:
    case WaitMode::blocking:
      return lane.synchronize();
  }
}

void Waiter::spin_yield_block(Lane& lane) const {
  for (int poll = 0; poll < rival::polls_before_blocking; ++poll) {
    if (lane.finished()) return;
    if (poll >= rival::polls_before_yielding) std::this_thread::yield();
  }
  lane.synchronize_blocking_event();
}

void Waiter::sleep_for_shortest(Lane& lane) {
  const auto start = Clock::now();
  if (!recent_.empty()) {
    const Duration shortest = *std::min_element(recent_.begin(), recent_.end());
    const auto due = start + std::chrono::round<Duration>(shortest * rival::share_of_shortest);
    while (due - Clock::now() > longest_unbroken_sleep && !lane.finished())
      std::this_thread::sleep_for(longest_unbroken_sleep);
    if (shortest >= rival::least_worth_sleeping && due - Clock::now() <= longest_unbroken_sleep)
      std::this_thread::sleep_until(due);
  }
  lane.synchronize();
  recent_.push_back(Clock::now() - start);
}

void pass_barrier(const Board& board, Barrier& barrier, int parties, WaitMode mode) {
  const std::uint32_t ticket = barrier.arrive(parties);
  const auto passed = [&] { return barrier.passed(ticket) || board.stopped(); };
  if (mode == WaitMode::adaptive) return wait_until(passed);
  while (!passed()) {
    switch (mode) {
      case WaitMode::yield:
        std::this_thread::yield();
        break;
      case WaitMode::sleep_poll:
        std::this_thread::sleep_for(rival::poll_sleep);
        break;
      case WaitMode::blocking:
      case WaitMode::blocking_event:
      case WaitMode::spin_yield_block:
        barrier.block(ticket);
        break;
      case WaitMode::automatic:
      case WaitMode::spin:
      case WaitMode::adaptive:
      case WaitMode::shortest_of_20:
        wait::relax();
    }
  }
}

}  // namespace hostpace
