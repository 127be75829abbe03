#include "tests/support/check.hpp"
#include "tests/wait/totals.hpp"

using namespace hostpace::test;
using hostpace::wait::Fellows;

namespace {

constexpr Time kernel = 20ms;

/// Yields meet the other's work, so they stop.
void join_slow_waiter(SimulatedThread& thread, Time host_work = 10ms) {
  thread.host_work = host_work;
  thread.surroundings = {.yield = 9ms, .waiters = 2};
}

/// The other works between these times of each wait.
auto other_works(Time from, Time until, int miscounted = 0) {
  return [=](Time time) { return Fellows{(time > from && time < until ? 1 : 2) + miscounted}; };
}

/// Leaves out the steps in which it tries yielding again.
std::vector<Time> settled_delays(SimulatedThread& thread, Time length = kernel) {
  run_steps(thread, 50, {length}, 0);
  std::vector<Time> delays;
  while (delays.size() < 1000) {
    if (const auto outcome = thread.step(length); outcome.yields == 0) delays.push_back(outcome.late);
  }
  return delays;
}

auto count_between(const std::vector<Time>& delays, Time least, Time most = 1s) {
  return std::ranges::count_if(delays, [&](Time delay) { return delay >= least && delay < most; });
}

}  // namespace

TEST_CASE("when its wait is over, it lets another waiter finish its host work") {
  SimulatedThread thread;
  join_slow_waiter(thread);
  thread.fellows_at = other_works(14ms, kernel + 4ms);
  SECTION("plainly") {}
  SECTION("after a process has died in a wait") { thread.fellows_at = other_works(14ms, kernel + 4ms, 3); }
  SECTION("with an empty wait in its own work") { thread.downloads = true; }
  SECTION("in the driver's loop") { thread.learns_late = true; }
  CHECK(count_between(settled_delays(thread), 4ms, 4500us) > 950);
}

TEST_CASE("it does not give way where that cannot pay") {
  SimulatedThread thread;
  join_slow_waiter(thread);
  thread.fellows_at = other_works(14ms, kernel + 4ms);
  SECTION("the other is waiting") { thread.fellows_at = other_works(5ms, 15ms); }
  SECTION("the core is never unused") { thread.fellows_at = other_works(0ms, kernel + 4ms); }
  SECTION("its own work is short") { thread.host_work = 2ms; }
  SECTION("it mostly sleeps between its waits") { thread.asleep = 50ms; }
  SECTION("threads come and go") {
    thread.fellows_at = [&thread, fellows_at = thread.fellows_at](Time time) {
      return Fellows{fellows_at(time).waiting, static_cast<std::uint64_t>(thread.now() / 150ms)};
    };
  }
  CHECK(count_between(settled_delays(thread), 1ms) == 0);
}

TEST_CASE("a thread with a core to itself never gives way") {
  SimulatedThread thread;
  thread.host_work = 10ms;
  thread.fellows_at = other_works(14ms, kernel + 4ms);
  run_steps(thread, 50, {kernel}, 0);
  CHECK(run_steps(thread, 200, {kernel}, 0).loss() < 0.01);
}

TEST_CASE("it gives way for at most 1.5 times its own work, 50 ms, or twice the time that the core went unused") {
  const auto [host_work, length, unused, longest] = GENERATE(table<Time, Time, Time, Time>({
      {10ms, 20ms, 14ms, 15ms},
      {100ms, 400ms, 320ms, 50ms},
      {10ms, 20ms, 3500us, 6ms},
  }));
  CAPTURE(host_work.count(), unused.count());
  SimulatedThread thread;
  join_slow_waiter(thread, host_work);
  thread.fellows_at = other_works(unused, length + longest / 2);
  run_steps(thread, 50, {length}, 0);
  thread.fellows_at = other_works(unused, 1h);
  run_steps(thread, 8, {length}, 0);
  std::vector<Time> delays(5);
  std::ranges::generate(delays, [&, work = length] { return thread.step(work).late; });
  CHECK(count_between(delays, longest * 0.7, longest * 1.1) >= 3);
}

TEST_CASE("it gives way ever more seldom to a waiter that is tied to it") {
  SimulatedThread thread;
  join_slow_waiter(thread);
  SECTION("an all-reduce") { thread.fellows_at = other_works(kernel - 100us, kernel + 8ms); }
  SECTION("a barrier") { thread.fellows_at = other_works(14ms, 1h); }
  const auto given = count_between(settled_delays(thread), 1ms);
  CHECK((given >= 1 && given <= 3));
  thread.fellows_at = other_works(14ms, kernel + 4ms);
  run_steps(thread, 4096, {kernel}, 0);
  CHECK(count_between(settled_delays(thread), 4ms) > 950);
}

TEST_CASE("it stops giving way soon, once that has stopped working") {
  SimulatedThread thread;
  join_slow_waiter(thread);
  thread.fellows_at = other_works(14ms, kernel + 4ms);
  run_steps(thread, 100, {kernel}, 0);
  SECTION("a barrier") { thread.fellows_at = other_works(14ms, 1h); }
  SECTION("a barrier, and a thread that comes now and then") {
    thread.fellows_at = [&](Time time) {
      return Fellows{other_works(14ms, 1h)(time).waiting, static_cast<std::uint64_t>(thread.now() / 1s)};
    };
  }
  CHECK(count_between(settled_delays(thread), 1ms) <= 3);
}

TEST_CASE("it goes on giving way after a stop, and among fewer fellows") {
  SimulatedThread thread;
  join_slow_waiter(thread);
  thread.fellows_at = other_works(14ms, kernel + 4ms, 1);
  run_steps(thread, 100, {kernel}, 0);
  SECTION("a stop") {
    thread.fellows_at = [&, is_stopped = false](Time time) mutable {
      if (time > kernel + 1ms && !std::exchange(is_stopped, true)) thread.surroundings.suspension = 60s;
      return other_works(14ms, kernel + 4ms, 1)(time);
    };
  }
  SECTION("one has ended") { thread.fellows_at = other_works(14ms, kernel + 4ms); }
  CHECK(count_between(settled_delays(thread), 4ms) > 900);
}

TEST_CASE("with long host work it yields through its waits only if it knows of no other waiter") {
  const int waiters = GENERATE(1, 2);
  SimulatedThread thread;
  thread.host_work = 10ms;
  thread.surroundings = {.yield = 5600us, .lost_wakeups = 1, .help_works = false, .waiters = waiters};
  run_steps(thread, 2000, {5500us}, 0);
  const Totals totals = run_steps(thread, 1000, {5500us}, 0);
  CHECK((waiters == 1 ? totals.yields > 900 && totals.late / 1000 < 1ms : totals.yields < 50));
}
