#include "wait/nudge.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <initializer_list>

namespace hostpace::wait {
namespace {

// Longer than a wake-up that succeeds takes on a busy core, even in a virtual machine.
constexpr Time nudge_delay = 50us;
constexpr Time nudge_interval = 100us;
// A thread that is still waiting after these has used up its share, or has stopped waiting for good.
constexpr int most_nudges = 8;

struct Helper {
  enum class State { absent, running, impossible };
  State state = State::absent;
  int alarm = -1;
  int timer = -1;
  int cpu = -1;
  pthread_t thread{};
  std::atomic<bool> stop{false};
  std::atomic<int> nudges_left{0};
  Time first_nudge{};
};

constinit thread_local Helper helper;
pthread_key_t helper_key;
bool helper_key_exists = false;

bool set_timer(int timer, Time first, Time interval) {
  const itimerspec setting{.it_interval = to_timespec(interval), .it_value = to_timespec(first)};
  return timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr) == 0;
}

/// A program may close descriptors that are not its own, and reuse their numbers.
bool is_timer(int descriptor) {
  itimerspec setting{};
  return timerfd_gettime(descriptor, &setting) == 0;
}

void* keep_waking(void* argument) {
  Helper& self = *static_cast<Helper*>(argument);
  std::uint64_t expiries = 0;
  while (!self.stop && is_timer(self.timer) && read(self.timer, &expiries, sizeof expiries) > 0) {
    if (--self.nudges_left == 0) set_timer(self.timer, {}, {});
  }
  return nullptr;
}

void close_timers() {
  for (const int timer : {helper.alarm, helper.timer}) {
    if (is_timer(timer)) syscall(SYS_close, timer);
  }
}

void forget_helper() {
  if (helper.state == Helper::State::running) close_timers();
  helper.state = Helper::State::absent;
  helper.cpu = -1;
  helper.stop = false;
}

void end_helper(void* /*key's value*/) {
  if (helper.state != Helper::State::running) return;
  helper.stop = true;
  set_timer(helper.timer, now(), {}) ? pthread_join(helper.thread, nullptr) : pthread_detach(helper.thread);
  forget_helper();
}

void prepare_process() {
  // Helpers run this code, so a plug-in that holds it must stay loaded.
  if (Dl_info self{}; dladdr(&helper_key, &self) != 0) dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  helper_key_exists =
      pthread_key_create(&helper_key, end_helper) == 0 && pthread_atfork(nullptr, nullptr, forget_helper) == 0;
}

bool start_helper() {
  static pthread_once_t prepared = PTHREAD_ONCE_INIT;
  pthread_once(&prepared, prepare_process);
  if (!helper_key_exists || pthread_setspecific(helper_key, &helper) != 0) return false;
  helper.alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  helper.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

  // The helper inherits this mask, so it takes none of the program's signals.
  sigset_t all;
  sigset_t found;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &found);
  const bool started =
      helper.alarm >= 0 && helper.timer >= 0 && pthread_create(&helper.thread, nullptr, keep_waking, &helper) == 0;
  pthread_sigmask(SIG_SETMASK, &found, nullptr);
  if (!started) close_timers();
  return started;
}

void follow_to_core() {
  const int cpu = sched_getcpu();
  if (cpu == helper.cpu || cpu < 0 || cpu >= CPU_SETSIZE) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(static_cast<unsigned>(cpu), &only);
  pthread_setaffinity_np(helper.thread, sizeof only, &only);
  helper.cpu = cpu;
}

void arm_nudge(Time due) {
  follow_to_core();
  helper.nudges_left = most_nudges;
  helper.first_nudge = due + nudge_delay;
  set_timer(helper.timer, helper.first_nudge, nudge_interval);
}

}  // namespace

bool arm_alarm_and_nudge(Time due) {
  if (helper.state == Helper::State::absent) {
    helper.state = start_helper() ? Helper::State::running : Helper::State::impossible;
  }
  if (helper.state != Helper::State::running) return false;
  // In this order the kernel programs the hardware's timer once, which takes microseconds in a virtual machine.
  if (!set_timer(helper.alarm, due, {})) return false;
  arm_nudge(due);
  return true;
}

void sleep_until_alarm() {
  std::uint64_t expiries = 0;
  syscall(SYS_read, helper.alarm, &expiries, sizeof expiries);
}

void postpone_nudge(Time until) {
  if (helper.state == Helper::State::running && until + nudge_delay / 4 > helper.first_nudge) arm_nudge(until);
}

}  // namespace hostpace::wait
