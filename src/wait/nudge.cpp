#include "wait/nudge.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <utility>

#include "wait/background.hpp"
#include "wait/scheduling.hpp"

namespace hostpace::wait {
namespace {

// A helper takes about as long to start and end as so many wake-ups.
constexpr int least_asks_for_helper = 32;

// Helpers count towards the program's limit on threads.
constexpr int most_helpers = 64;
constinit std::atomic<int> helpers{0};

// libc keeps the first real-time signal for its own timers' threads, so no program sends or awaits it. Its wrappers
// refuse that signal, which is why the calls below go straight to the kernel.
constexpr int timer_signal = __SIGRTMIN;
constexpr std::uint64_t timer_signal_set = std::uint64_t{1} << (timer_signal - 1);

// The helper blocks this one and never takes it, so it wakes nobody.
constexpr int unheard_signal = SIGUSR1;

// In place of the kernel's id for the timer.
constexpr int no_timer = -1;

/// Makes a timer that signals the calling thread alone.
int make_timer(int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  int timer = 0;
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 ? timer : no_timer;
}

void set_timer(int timer, Time first, Time interval = {}) {
  const itimerspec setting{.it_interval = to_timespec(interval), .it_value = to_timespec(first)};
  if (timer != no_timer) syscall(SYS_timer_settime, timer, TIMER_ABSTIME, &setting, nullptr);
}

void delete_timer(int timer) {
  if (timer != no_timer) syscall(SYS_timer_delete, timer);
}

}  // namespace

Nudger::~Nudger() {
  if (state_ == State::running) end_helper();
}

void* Nudger::keep_waking(void* nudger) {
  Nudger& self = *static_cast<Nudger*>(nudger);
  if (syscall(SYS_rt_sigprocmask, SIG_BLOCK, &timer_signal_set, nullptr, sizeof timer_signal_set) != 0) return nullptr;
  shorten_slice({});
  for (std::atomic<int>& timer : self.unheard_timers_) timer = make_timer(unheard_signal);
  self.timer_ = make_timer(timer_signal);
  while (self.timer_ != no_timer && !self.stop_) {
    const long signal = syscall(SYS_rt_sigtimedwait, &timer_signal_set, nullptr, nullptr, sizeof timer_signal_set);
    if (signal != timer_signal && errno != EINTR) break;
    ++self.count_;
    if (--self.nudges_left_ == 0) set_timer(self.timer_, {});
  }
  // Timers count towards the program's limit on signals.
  if (self.timer_ == no_timer) {
    for (std::atomic<int>& timer : self.unheard_timers_) delete_timer(timer.exchange(no_timer));
  }
  return nullptr;
}

bool Nudger::start() {
  cpu_ = -1;
  timer_ = no_timer;
  std::ranges::fill(unheard_timers_, no_timer);
  const auto helper =
      ++helpers <= most_helpers ? start_background_thread(keep_waking, this, PTHREAD_CREATE_JOINABLE) : std::nullopt;
  if (!helper) --helpers;
  helper_ = helper.value_or(pthread_t{});
  return helper.has_value();
}

void Nudger::end_helper() {
  stop_ = true;
  // A helper that has no timer yet sees the flag before it first sleeps.
  set_timer(timer_, now(), nudge_delay);
  // A thread that has returned with a cancellation pending must keep its result.
  int found_cancelling = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &found_cancelling);
  pthread_join(helper_, nullptr);
  pthread_setcancelstate(found_cancelling, nullptr);
  delete_timer(timer_);
  for (const int timer : unheard_timers_) delete_timer(timer);
  --helpers;
}

/// It makes its own timer last, and the others exist if that does.
bool Nudger::has_helper() {
  if (state_ == State::absent) state_ = start() ? State::running : State::impossible;
  return state_ == State::running && timer_ != no_timer;
}

bool Nudger::interrupt(Time interval, int count) {
  interrupts_asked_ = std::min(interrupts_asked_ + 1, least_asks_for_helper);
  if (interrupts_asked_ < least_asks_for_helper || !has_helper()) return false;
  const Time start = now();
  for (int index = 0; index < count; ++index) set_timer(unheard_timers_[index], start + interval * (index + 1));
  return true;
}

bool Nudger::arm(Time due, Time run, Nudging nudging) {
  if (!has_helper()) return false;
  // The sleep's own timer is set last. With this one standing in for it, the kernel programs the hardware's timer once
  // and not twice, which takes microseconds in a virtual machine.
  set_timer(unheard_timers_.back(), due);
  run_ = run;
  const NudgeTimes times = nudge_times(nudging, run);
  interval_ = times.interval;
  nudge_from(due + times.first);
  return true;
}

void Nudger::postpone() {
  if (const Time until = now() + run_; until + nudge_delay / 4 > first_nudge_) nudge_from(until + nudge_delay);
}

void Nudger::cancel() {
  set_timer(timer_, {});
  count_ = 0;
}

void Nudger::nudge_from(Time first) {
  if (const int cpu = sched_getcpu(); std::exchange(cpu_, cpu) != cpu) move_to_cpu(helper_, cpu);
  nudges_left_ = most_nudges;
  first_nudge_ = first;
  set_timer(timer_, first_nudge_, interval_);
}

}  // namespace hostpace::wait
