#include "wait/linux_thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "wait/policy.hpp"
#include "wait/scheduling.hpp"

namespace hostpace::wait {
namespace {

// Nanoseconds. Zero would mean "the default", 50 µs.
constexpr long least_slack = 1;

// Linux ends a sleep when its slack is over, or sooner at any other timer's interrupt. So asking for a sleep that is
// shorter by the slack saves two system calls, as long as such interrupts are rare: one in so many sleeps.
constexpr Time most_slack_subtracted = 50us;
constexpr int sleeps_per_early_wake = 32;
constexpr int most_slack_credit = 4 * sleeps_per_early_wake;
constinit thread_local int slack_credit = 0;

// The kernel's default slice grows by this much with each doubling of the CPUs, up to so many.
constexpr Time slice_of_one_cpu = 700us;
constexpr long most_cpus_for_slice = 8;

/// Cores fetch cache lines in pairs. Each count has a pair of its own, so that they do not slow each other.
struct alignas(128) Waiters {
  std::atomic<int> count{0};
};
constinit std::array<Waiters, cpus_told_apart> waiters_by_cpu;

constinit LatestWaiters unshared_waiters{};
constinit std::atomic<LatestWaiters*> latest_waiters{&unshared_waiters};
constinit std::atomic<std::uint32_t> own_process{0};
constinit thread_local int cpu_of_last_wait = -1;
constinit thread_local int cpu_as_fellow = -1;

std::size_t place_of(int cpu) { return static_cast<unsigned>(cpu) % cpus_told_apart; }

LatestWaiter& record_of(int cpu) { return (*latest_waiters.load(std::memory_order_relaxed))[place_of(cpu)]; }

/// One that was there before this thread came may have left since, and does not count.
bool take_place_of_another_process(int cpu) {
  const std::uint64_t own = static_cast<std::uint64_t>(cpu) << 32 | own_process.load(std::memory_order_relaxed);
  const std::uint64_t before = record_of(cpu).cpu_and_process.exchange(own, std::memory_order_relaxed);
  return std::exchange(cpu_of_last_wait, cpu) == cpu && before != own && before >> 32 == own >> 32;
}

[[gnu::constructor]] void forget_waiters_after_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    own_process = getpid();
    cpu_of_last_wait = cpu_as_fellow = -1;
    for (Waiters& waiters : waiters_by_cpu) {
      if (waiters.count != 0) waiters.count = 0;
    }
  });
}

/// False if a signal ended it. Not libc's wrapper, which is a cancellation point: CUDA's waits are none.
bool ask_to_wake_at(Time due) {
  const timespec time = to_timespec(due);
  return syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr) == 0;
}

}  // namespace

void share_latest_waiters(LatestWaiters* shared) {
  own_process = getpid();
  latest_waiters = shared != nullptr ? shared : &unshared_waiters;
}

void LinuxThread::leave() {
  settle();
  if (waiters_ != nullptr) std::exchange(waiters_, nullptr)->fetch_sub(1, std::memory_order_relaxed);
  if (fellow_on_ != nullptr) --std::exchange(fellow_on_, nullptr)->waiting;
}

int LinuxThread::waiters() {
  if (waiters_ == nullptr) {
    const int cpu = sched_getcpu();
    waiters_ = &waiters_by_cpu[place_of(cpu)].count;
    waiters_->fetch_add(1, std::memory_order_relaxed);
    follows_another_process_ = take_place_of_another_process(cpu);
  }
  return waiters_->load(std::memory_order_relaxed) + (follows_another_process_ ? 1 : 0);
}

Fellows LinuxThread::fellows() {
  const int cpu = sched_getcpu();
  if (fellow_on_ == nullptr) {
    fellow_on_ = &record_of(cpu);
    ++fellow_on_->waiting;
    if (const int last = std::exchange(cpu_as_fellow, cpu); last != cpu) {
      if (last >= 0) ++record_of(last).moves;
      ++fellow_on_->moves;
    }
  }
  return {fellow_on_->waiting, static_cast<std::uint64_t>(cpu) << 32 | fellow_on_->moves};
}

Time LinuxThread::slice() {
  static std::atomic<unsigned> factor{0};
  if (factor.load(std::memory_order_relaxed) == 0) {
    const auto cpus = static_cast<unsigned>(std::clamp(sysconf(_SC_NPROCESSORS_ONLN), 1L, most_cpus_for_slice));
    factor.store(static_cast<unsigned>(std::bit_width(cpus)), std::memory_order_relaxed);
  }
  return slice_of_one_cpu * factor.load(std::memory_order_relaxed);
}

void LinuxThread::yield() { sched_yield(); }

bool LinuxThread::was_switched_out() {
  static thread_local long switches = 0;
  rusage used{};
  getrusage(RUSAGE_THREAD, &used);
  return std::exchange(switches, used.ru_nivcsw) != used.ru_nivcsw;
}

void LinuxThread::sleep_until(Time due, Help help, Time run) {
  if (waiters() > most_polling_waiters) help = {};
  // Armed first: changing the slice can itself cost the core.
  if (help.nudging != Nudging::none && nudger_.arm(due, run, help.nudging)) nudged_ = true;
  if (help.short_slice && !slice_) slice_ = shorten_slice(run + slice_headroom);
  if (!slack_) slack_ = syscall(SYS_prctl, PR_GET_TIMERSLACK, 0, 0, 0, 0);
  slack_credit = std::min(slack_credit + 1, most_slack_credit);
  if (*slack_ > least_slack && !slack_is_lowered_) {
    if (const Time slack = 1ns * *slack_; slack <= most_slack_subtracted && slack_credit > 0) {
      if (!ask_to_wake_at(due - slack) || now() >= due) return;
      slack_credit -= sleeps_per_early_wake;
    }
    slack_is_lowered_ = prctl(PR_SET_TIMERSLACK, least_slack) == 0;
  }
  ask_to_wake_at(due);
}

void LinuxThread::cancel_nudges() {
  if (std::exchange(nudged_, false)) nudger_.cancel();
}

void LinuxThread::settle() {
  if (const auto found = std::exchange(slice_, std::nullopt)) restore_slice(*found);
  if (std::exchange(nudged_, false)) nudger_.postpone();
  if (const long slack = std::exchange(slack_, std::nullopt).value_or(0); std::exchange(slack_is_lowered_, false))
    prctl(PR_SET_TIMERSLACK, slack);
}

}  // namespace hostpace::wait
