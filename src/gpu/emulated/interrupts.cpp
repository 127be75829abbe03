#include "gpu/emulated/interrupts.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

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

void InterruptThread::deliver() const {
  for (;;) {
    epoll_event event{};
    if (epoll_wait(events_.number(), &event, 1, -1) != 1) continue;
    if (event.data.ptr == nullptr) return;
    burn(interrupt_cpu);
    sem_post(&static_cast<Sleeper*>(event.data.ptr)->woken_);
  }
}

Sleeper::Sleeper(const InterruptThread& thread)
    : timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "create a timer")) {
  sem_init(&woken_, 0, 0);
  listen_to(thread.events_, timer_, this);
}

Sleeper::~Sleeper() { sem_destroy(&woken_); }

void Sleeper::block(Clock::time_point time) {
  const itimerspec once{.it_interval = {}, .it_value = wait::to_timespec(time.time_since_epoch())};
  checked(timerfd_settime(timer_.number(), TFD_TIMER_ABSTIME, &once, nullptr), "set a timer");
  while (sem_wait(&woken_) != 0) {
  }
}

}  // namespace hostpace::emulated
