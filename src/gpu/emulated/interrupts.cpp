#include "gpu/emulated/interrupts.hpp"

#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <array>
#include <bit>
#include <climits>
#include <span>

#include "gpu/emulated/costs.hpp"
#include "wait/time.hpp"

namespace hostpace::emulated {
namespace {

void listen_to(const Descriptor& events, const Descriptor& source, Sleeper* sleeper) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.ptr = sleeper}};
  checked(epoll_ctl(events.number(), EPOLL_CTL_ADD, source.number(), &event), "watch a timer");
}

}  // namespace

InterruptThread::InterruptThread()
    : events_(checked(epoll_create1(EPOLL_CLOEXEC), "create an epoll instance")),
      stop_(checked(eventfd(0, EFD_CLOEXEC), "create an event")) {
  listen_to(events_, stop_, nullptr);
  thread_ = boost::thread{[this] { deliver(); }};
}

InterruptThread::~InterruptThread() {
  eventfd_write(stop_.number(), 1);
  thread_.join();
}

// All who are due are woken by one call. Otherwise the first could take this thread's core while the rest wait.
void InterruptThread::deliver() {
  for (std::array<epoll_event, 32> events{};;) {
    const int count = epoll_wait(events_.number(), events.data(), events.size(), -1);
    if (count <= 0) continue;
    burn(interrupt_cpu);
    std::uint32_t due = 0;
    for (const epoll_event& event : std::span{events}.first(static_cast<std::size_t>(count))) {
      auto* sleeper = static_cast<Sleeper*>(event.data.ptr);
      if (sleeper == nullptr) return;
      due |= sleeper->bit_;
      sleeper->raised_ = true;
    }
    ++deliveries_;
    syscall(SYS_futex, &deliveries_, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, nullptr, nullptr, due);
  }
}

Sleeper::Sleeper(InterruptThread& thread)
    : thread_(thread),
      bit_(std::rotl(1U, static_cast<int>(thread.sleepers_made_++))),
      timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "create a timer")) {
  listen_to(thread.events_, timer_, this);
}

void Sleeper::block(Clock::time_point time) {
  const itimerspec once{.it_interval = {}, .it_value = wait::to_timespec(time.time_since_epoch())};
  checked(timerfd_settime(timer_.number(), TFD_TIMER_ABSTIME, &once, nullptr), "set a timer");
  for (;;) {
    const std::uint32_t seen = thread_.deliveries_;
    if (raised_.exchange(false)) return;
    syscall(SYS_futex, &thread_.deliveries_, FUTEX_WAIT_BITSET_PRIVATE, seen, nullptr, nullptr, bit_);
  }
}

}  // namespace hostpace::emulated
