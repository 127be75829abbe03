// The wait on a real thread: what it leaves behind.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <hostpace/wait.hpp>
#include <latch>
#include <thread>

#include "system/cpu_set.hpp"
#include "system/system_files.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"
#include "wait/waiter.hpp"

using namespace std::chrono_literals;

namespace {

void wait_for(hostpace::wait::Time length, const void* site = nullptr) {
  const auto end = hostpace::wait::now() + length;
  hostpace::wait_until([&] { return hostpace::wait::now() >= end; }, site);
}

constexpr hostpace::wait::Help all_help{hostpace::wait::Nudging::prompt, true};

void helped_sleep() {
  hostpace::wait::LinuxThread thread{hostpace::wait::own_waiter()->nudger};
  thread.sleep_until(hostpace::wait::now() + 200us, all_help, 20us);
}

/// The kernel's sched_attr, as words: the slice is the fourth.
std::array<std::uint64_t, 6> scheduling() {
  std::array<std::uint64_t, 6> attributes{};
  REQUIRE(syscall(SYS_sched_getattr, 0, attributes.data(), sizeof attributes, 0) == 0);
  return attributes;
}

std::size_t count_in(const char* folder) { return hostpace::SystemFiles{}.list(folder).size(); }

/// While it lasts, the children of this process are of one job with it.
struct SharedWaiters {
  using Latest = hostpace::wait::LatestWaiters;

  SharedWaiters() {
    REQUIRE(latest != MAP_FAILED);
    hostpace::wait::share_latest_waiters(latest);
  }
  SharedWaiters(const SharedWaiters&) = delete;
  SharedWaiters& operator=(const SharedWaiters&) = delete;
  ~SharedWaiters() {
    hostpace::wait::share_latest_waiters(nullptr);
    munmap(latest, sizeof(Latest));
  }

  Latest* const latest =
      static_cast<Latest*>(mmap(nullptr, sizeof(Latest), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

}  // namespace

TEST_CASE("a wait leaves errno and the timer slack as it found them, even when the callable throws") {
  prctl(PR_SET_TIMERSLACK, 12345);
  errno = EDOM;
  for (int step = 0; step < 5; ++step) wait_for(3ms);
  CHECK(errno == EDOM);

  const auto end = hostpace::wait::now() + 20ms;
  const auto fails = [&] { return hostpace::wait::now() >= end ? throw std::runtime_error("lost") : false; };
  CHECK_THROWS_SAYING(hostpace::wait_until(fails), std::runtime_error, "lost");
  CHECK(prctl(PR_GET_TIMERSLACK) == 12345);
  prctl(PR_SET_TIMERSLACK, 0);
}

TEST_CASE("no sleep ends early, whatever the thread's timer slack and its core's other timers") {
  const long slack = GENERATE(1, 20'000, 50'000, 5'000'000);
  const int cpu = sched_getcpu();
  const std::jthread other_timers{[&](const std::stop_token& stop) {
    hostpace::set_affinity(0, {cpu});
    prctl(PR_SET_TIMERSLACK, 1);
    while (!stop.stop_requested()) std::this_thread::sleep_for(30us);
  }};
  int early = 0;
  long slack_after = 0;
  std::thread{[&] {
    hostpace::set_affinity(0, {cpu});
    prctl(PR_SET_TIMERSLACK, slack);
    for (int sleep = 0; sleep < 200; ++sleep) {
      const auto due = hostpace::wait::now() + 1us * sleep;
      hostpace::wait::LinuxThread{hostpace::wait::own_waiter()->nudger}.sleep_until(due, {}, {});
      early += hostpace::wait::now() < due ? 1 : 0;
    }
    slack_after = prctl(PR_GET_TIMERSLACK);
  }}.join();
  CHECK(early == 0);
  CHECK(slack_after == slack);
}

TEST_CASE("a thread keeps what it has learned in one situation while it is in others") {
  std::vector<bool> knows_its_wait;
  std::thread{[&] {
    hostpace::wait::Waiter& waiter = *hostpace::wait::own_waiter();
    for (const unsigned situation : {0, 7, 3, 7, 0, 3}) {
      waiter.enter(situation);
      hostpace::wait::History& history = waiter.learning->sites.history_of(&waiter);
      knows_its_wait.push_back(history.longest() == 1ms * (situation + 1));
      history.record_end(1ms * (situation + 1), std::nullopt);
    }
  }}.join();
  CHECK(knows_its_wait == std::vector{false, false, false, true, true, true});
}

TEST_CASE("a helped sleep restores the scheduler slice, default or not") {
  const std::uint64_t slice = GENERATE(0, 7'000'000);
  auto wanted = scheduling();
  SKIP_UNLESS(static_cast<int>(wanted[0] >> 32) == SCHED_OTHER, "only ordinary threads are helped");
  wanted[3] = slice;
  REQUIRE(syscall(SYS_sched_setattr, 0, wanted.data(), 0) == 0);
  const auto before = scheduling();
  {
    hostpace::wait::LinuxThread thread{hostpace::wait::own_waiter()->nudger};
    thread.sleep_until(hostpace::wait::now() + 200us, all_help, 20us);
    // Kernels before 6.12 have no slice to set.
    if (before[3] != 0 && prctl(PR_GET_SECCOMP) <= 0) CHECK(scheduling()[3] == 220'000);
  }
  CHECK(scheduling() == before);
}

TEST_CASE("helpers are few, take no descriptor, and end with their threads") {
  std::thread{[] {}}.join();  // A sanitizer starts a thread of its own with the first.
  const auto threads = count_in("/proc/self/task");
  const auto descriptors = count_in("/proc/self/fd");
  constexpr std::size_t waiters = 100;
  std::latch helped{waiters};
  std::latch counted{1};
  std::vector<std::jthread> all(waiters);
  for (std::jthread& thread : all) {
    thread = std::jthread{[&] {
      hostpace::wait::own_waiter()->nudger.arm(hostpace::wait::now(), {}, all_help.nudging);
      helped.count_down();
      counted.wait();
    }};
  }
  helped.wait();
  CHECK(count_in("/proc/self/fd") == descriptors);
  CHECK(count_in("/proc/self/task") > threads + waiters);
  CHECK(count_in("/proc/self/task") <= threads + waiters + 64);
  counted.count_down();
  all.clear();
  CHECK(hostpace::test::eventually([&] { return count_in("/proc/self/task") <= threads; }));
}

TEST_CASE("the threads that wait on one core count each other") {
  constexpr int waiters = 20;
  const int cpu = sched_getcpu();
  std::latch waiting{waiters};
  std::latch counted{waiters};
  std::atomic<int> sum{0};
  std::vector<std::jthread> all(waiters);
  for (std::jthread& one : all) {
    one = std::jthread{[&] {
      hostpace::set_affinity(0, {cpu});
      hostpace::wait::LinuxThread thread{hostpace::wait::own_waiter()->nudger};
      thread.waiters();
      waiting.arrive_and_wait();
      sum += thread.waiters();
      counted.arrive_and_wait();
    }};
  }
  all.clear();
  CHECK(sum == waiters * waiters);
}

TEST_CASE("a thread counts another process of the job that waits on its CPU between two of its own waits") {
  const SharedWaiters shared;
  auto& latest = *shared.latest;
  std::vector<int> counts;
  std::thread{[&] {
    const int cpu = sched_getcpu();
    hostpace::set_affinity(0, {cpu});
    const auto count = [] { return hostpace::wait::LinuxThread{hostpace::wait::own_waiter()->nudger}.waiters(); };
    counts = {count(), count()};
    // The child has only just come, so for all it knows its parent has left.
    const pid_t child = fork();
    if (child == 0) _exit(count());
    int status = 0;
    waitpid(child, &status, 0);
    counts.insert(counts.end(), {WEXITSTATUS(status), count(), count()});
    // A CPU with which this one shares its record.
    latest[cpu % latest.size()].cpu_and_process = (cpu + latest.size()) << 32 | child;
    counts.push_back(count());
  }}.join();
  CHECK(counts == std::vector{1, 1, 1, 2, 1, 1});
}

TEST_CASE("a thread's fellows are the job's waiters on its CPU, and their lineup changes when one comes") {
  const bool is_shared = GENERATE(true, false);
  std::optional<SharedWaiters> shared;
  if (is_shared) shared.emplace();
  std::vector<hostpace::wait::Fellows> seen;
  std::thread{[&] {
    hostpace::set_affinity(0, {sched_getcpu()});
    const auto look = [] { return hostpace::wait::LinuxThread{hostpace::wait::own_waiter()->nudger}.fellows(); };
    seen = {look(), look()};
    hostpace::wait::LinuxThread waiting{hostpace::wait::own_waiter()->nudger};
    waiting.fellows();
    std::thread{[&] { seen.push_back(look()); }}.join();
    waiting.leave();
    const pid_t child = fork();
    if (child == 0) _exit(waiting.fellows().waiting);
    waitpid(child, nullptr, 0);
    seen.push_back(look());
  }}.join();
  CHECK((seen[0].waiting == 1 && seen[1].waiting == 1 && seen[2].waiting == 2));
  CHECK((seen[1].lineup == seen[0].lineup && seen[2].lineup != seen[0].lineup));
  // The child ended in its wait.
  CHECK(seen[3].waiting == (is_shared ? 2 : 1));
  CHECK((seen[3].lineup != seen[2].lineup) == is_shared);
}

TEST_CASE("interrupts come only to a thread that keeps asking, wake nobody, and leave no timer behind") {
  const auto timers = [] { return hostpace::SystemFiles{}.read("/proc/self/timers"); };
  const std::string before = timers();
  bool at_first = true;
  bool in_the_end = false;
  bool came = false;
  long wake_ups = 0;
  std::thread{[&] {
    hostpace::wait::Nudger& nudger = hostpace::wait::own_waiter()->nudger;
    at_first = nudger.interrupt(50us, 4);
    in_the_end = hostpace::test::eventually([&] { return nudger.interrupt(50us, 4); });
    came = hostpace::test::eventually([] {
      const hostpace::SystemFiles tasks{"/proc/self/task"};
      return std::ranges::any_of(tasks.list(""), [&](const std::string& id) {
        return tasks.read(id + "/status").find("SigPnd:\t0000000000000200") != std::string::npos;
      });
    });
    wake_ups = nudger.take_count();
  }}.join();
  CHECK_FALSE(at_first);
  CHECK(in_the_end);
  CHECK(came);
  CHECK(wake_ups == 0);
  CHECK(timers() == before);
}

TEST_CASE("a helper wakes when it is due") {
  std::thread{[] {
    const auto switches = [] {
      rusage process{};
      rusage own{};
      getrusage(RUSAGE_SELF, &process);
      getrusage(RUSAGE_THREAD, &own);
      return process.ru_nvcsw - own.ru_nvcsw;
    };
    const long before = switches();
    CHECK(hostpace::test::eventually([&] { return helped_sleep(), switches() > before + 20; }));
    CHECK(hostpace::wait::own_waiter()->nudger.take_count() >= 15);
  }}.join();
}

TEST_CASE("patient nudges wait for as long as the thread runs") {
  std::thread{[] {
    hostpace::wait::Nudger& nudger = hostpace::wait::own_waiter()->nudger;
    const auto nudges_in_a_moment = [&](hostpace::wait::Nudging nudging) {
      nudger.arm(hostpace::wait::now(), 1h, nudging);
      std::this_thread::sleep_for(2ms);
      return nudger.take_count();
    };
    CHECK(nudges_in_a_moment(hostpace::wait::Nudging::patient) + nudges_in_a_moment(hostpace::wait::Nudging::patient) ==
          0);
    CHECK(hostpace::test::eventually([&] { return nudges_in_a_moment(hostpace::wait::Nudging::prompt) > 0; }));
  }}.join();
}

TEST_CASE("helped sleeps survive closed descriptors, a fork, and a filter that kills for changing the schedule") {
  helped_sleep();
  const pid_t child = fork();
  if (child == 0) {
    std::array<sock_filter, 5> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setattr, 2, 0),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 1, 0),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}};
    const sock_fprog filter{rules.size(), rules.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
      _exit(2);
    for (int step = 0; step < 50; ++step) {
      helped_sleep();
      close(3 + step);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  SKIP_UNLESS(status != W_EXITCODE(2, 0), "needs the right to install a seccomp filter");
  CHECK(status == 0);
}

TEST_CASE("in the child of a fork, the program's own timers get the helper's numbers and are left alone") {
  hostpace::wait::Nudger& nudger = hostpace::wait::own_waiter()->nudger;
  REQUIRE(hostpace::test::eventually([&] { return nudger.interrupt(50us, 4); }));
  const pid_t child = fork();
  if (child == 0) {
    sigevent silent{.sigev_notify = SIGEV_NONE};
    const itimerspec an_hour{.it_value = {.tv_sec = 3600}};
    // More than the tests before this one have used up, or all that qemu has.
    std::vector<timer_t> timers;
    for (timer_t timer{}; timers.size() < 1000 && timer_create(CLOCK_MONOTONIC, &silent, &timer) == 0;) {
      timer_settime(timer, 0, &an_hour, nullptr);
      timers.push_back(timer);
    }
    for (int step = 0; step < 50; ++step) nudger.interrupt(50us, 4), helped_sleep();
    const auto is_as_set = [](timer_t timer) {
      itimerspec left{};
      return timer_gettime(timer, &left) == 0 && left.it_value.tv_sec > 3000;
    };
    _exit(!timers.empty() && std::ranges::all_of(timers, is_as_set) ? 0 : 1);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

TEST_CASE("a cancelled thread finishes its wait first") {
  static std::atomic<int> looks;
  static int state_after = PTHREAD_CANCEL_DISABLE;
  const auto waiter = [](void*) -> void* {
    pthread_cancel(pthread_self());
    hostpace::wait_until([] { return pthread_testcancel(), ++looks == 3; });
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_after);
    return nullptr;
  };
  pthread_t thread{};
  void* ending = nullptr;
  REQUIRE(pthread_create(&thread, nullptr, waiter, nullptr) == 0);
  pthread_join(thread, &ending);
  CHECK(looks == 3);
  CHECK(ending == nullptr);
  CHECK(state_after == PTHREAD_CANCEL_ENABLE);
}

TEST_CASE("a helped thread that returns with a cancellation pending keeps its result") {
  const auto waiter = [](void*) -> void* {
    helped_sleep();
    pthread_cancel(pthread_self());
    return nullptr;
  };
  pthread_t thread{};
  void* ending = nullptr;
  REQUIRE(pthread_create(&thread, nullptr, waiter, nullptr) == 0);
  pthread_join(thread, &ending);
  CHECK(ending == nullptr);
}

TEST_CASE("signals do not end a wait early") {
  std::signal(SIGUSR1, [](int) {});
  std::atomic<bool> over{false};
  std::thread pest{[&, waiter = pthread_self()] {
    for (; !over; std::this_thread::sleep_for(100us)) pthread_kill(waiter, SIGUSR1);
  }};
  const auto start = hostpace::wait::now();
  for (int step = 0; step < 10; ++step) wait_for(2ms);
  over = true;
  pest.join();
  CHECK(hostpace::wait::now() - start >= 20ms);
}

TEST_CASE("an allowance out of range changes nothing") {
  CHECK(hostpace::set_allowance(0.05));
  for (const double share : {-0.1, 0.6, std::nan("")}) CHECK_FALSE(hostpace::set_allowance(share));
  CHECK(hostpace_allowance() == 0.05);
  hostpace::set_allowance(0.01);
}
