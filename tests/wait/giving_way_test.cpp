#include <ranges>

#include "tests/support/check.hpp"
#include "tests/wait/totals.hpp"

using namespace hostpace::test;

namespace {

void join_slow_waiters(SimulatedThread& thread, Time host_work = 10ms, Time length = 5500us, Time yield = 2600us) {
  thread.host_work = host_work;
  thread.surroundings = {.yield = 9ms, .lost_wakeups = 1, .waiters = 2};
  run_steps(thread, 3, {length});
  thread.surroundings.yield = yield;
}

/// Of 2,000.
auto settled_steps_given_way(SimulatedThread& thread) {
  run_steps(thread, 600, {5500us});
  const auto gives_way = [&](int) { return thread.step(5500us).yields == 1; };
  return std::ranges::count_if(std::views::iota(0, 2000), gives_way);
}

}  // namespace

TEST_CASE("among waiters whose host work lasts several slices, it sleeps and then gives way once") {
  const auto [host_work, length, yield, gives_way] = GENERATE(table<Time, Time, Time, bool>({
      {10ms, 5500us, 2600us, true},
      {10ms, 5500us, 15ms, false},
      {10ms, 1ms, 2600us, false},
      {2ms, 5500us, 2600us, false},
  }));
  CAPTURE(host_work.count(), length.count(), yield.count());
  SimulatedThread thread;
  join_slow_waiters(thread, host_work, length, yield);
  run_steps(thread, 200, {length});
  int steps_given_way = 0;
  for (int step = 0; step < 1000; ++step) {
    const auto outcome = thread.step(length);
    const bool sleeps_first = !outcome.sleeps.empty() && outcome.sleeps.front().elapsed < yield;
    steps_given_way +=
        sleeps_first && outcome.helped_sleeps > 0 && outcome.yields == 1 && outcome.late >= yield ? 1 : 0;
  }
  CAPTURE(steps_given_way);
  CHECK((gives_way ? steps_given_way > 700 : steps_given_way < 50));
}

TEST_CASE("while something breaks into its long host work, it yields through its waits and seldom gives way") {
  SimulatedThread thread;
  join_slow_waiters(thread);
  thread.host_work = thread.preempted = 5ms;
  const auto interrupted = settled_steps_given_way(thread);
  CAPTURE(interrupted);
  CHECK((interrupted > 20 && interrupted < 200));
  thread.host_work = 10ms;
  thread.preempted = {};
  CHECK(settled_steps_given_way(thread) > 1400);
}

TEST_CASE("it goes on giving way if it sleeps during its host work, or makes an empty wait there") {
  SimulatedThread thread;
  join_slow_waiters(thread);
  SECTION("a sleep") { thread.host_work = thread.asleep = 5ms; }
  SECTION("an empty wait") { thread.downloads = true; }
  CHECK(settled_steps_given_way(thread) > 1400);
}

TEST_CASE("an empty wait that is learned from a step later hides no interruptions") {
  SimulatedThread thread;
  join_slow_waiters(thread);
  thread.host_work = thread.preempted = 5ms;
  thread.learns_late = true;
  const auto gives_way = [&](int step) { return thread.step(step % 10 == 0 ? 0us : 5500us).yields == 1; };
  CHECK(std::ranges::count_if(std::views::iota(0, 2600), gives_way) < 400);
}

TEST_CASE("after interruptions, giving way is tried again soon and then ever more seldom") {
  hostpace::wait::Interruptions interruptions;
  const auto steps_until = [&](bool ruled_out) {
    int steps = 0;
    for (; interruptions.rule_out_giving_way() != ruled_out; ++steps)
      interruptions.record_work(20ms, ruled_out ? 10ms : 0ms);
    return steps;
  };
  for (int step = 0; step < 100; ++step) interruptions.record_work(20ms, 0ms);
  for (const int pause : {30, 130, 380, 380, 380}) CHECK((steps_until(true) == 20 && steps_until(false) == pause));
  for (int step = 0; step < 200; ++step) interruptions.record_work(20ms, 19ms);
  interruptions.try_other_way();
  CHECK(steps_until(false) == 30);
  steps_until(true);
  interruptions.try_other_way();
  CHECK_FALSE(interruptions.rule_out_giving_way());
}

TEST_CASE("when yielding through its waits has lost, the next try gives way again") {
  hostpace::wait::Yielding yielding;
  hostpace::wait::Step step{};
  step.host = step.between = 20ms;
  step.waited = step.worked = 10ms;
  step.slice = SimulatedThread::slice();
  step.waiters = 2;
  const auto step_until = [&](Time length, auto reached) {
    step.length = length;
    for (int steps = 0; steps < 1000 && !reached(); ++steps) {
      step.ended += length;
      yielding.record_step(step);
    }
    return reached();
  };
  yielding.record_stall(9ms, true);
  REQUIRE(step_until(40ms, [&] { return yielding.gives_way(); }));
  REQUIRE(step_until(40ms, [&] { return yielding.allowed() && !yielding.gives_way(); }));
  REQUIRE(step_until(90ms, [&] { return !yielding.allowed(); }));
  REQUIRE(step_until(40ms, [&] { return yielding.allowed(); }));
  CHECK(yielding.gives_way());
}

TEST_CASE("a thread that knows of no other waiter yields through its waits, if that gains more than giving way") {
  SimulatedThread thread;
  thread.host_work = 10ms;
  thread.surroundings = {.yield = 5600us, .lost_wakeups = 1, .help_works = false};
  run_steps(thread, 2000, {5500us}, 0);
  const Totals totals = run_steps(thread, 1000, {5500us}, 0);
  CHECK(totals.yields > 900);
  CHECK(totals.late / 1000 < 1ms);
}

TEST_CASE("giving way ends soon when steps become short, or when a yield meets a quota") {
  SimulatedThread thread;
  thread.host_work = 60ms;
  thread.surroundings = {.yield = 9ms, .lost_wakeups = 1};
  run_steps(thread, 3, {30500us}, 0);
  thread.surroundings.yield = 2600us;
  const auto gives_way = [&](Time length) {
    const auto outcome = thread.step(length);
    return outcome.yields == 1 && !outcome.sleeps.empty() && outcome.sleeps.front().elapsed < 1ms;
  };
  REQUIRE(std::ranges::any_of(std::views::iota(0, 300), [&](int) { return gives_way(30500us); }));
  SECTION("short steps") {
    thread.host_work = 100us;
    thread.surroundings.lost_wakeups = 0;
    thread.surroundings.yield = 200us;
    const auto yields_after_help = [&](int) {
      const auto outcome = thread.step(500us);
      return outcome.yields == 1 && outcome.helped_sleeps > 0;
    };
    CHECK(std::ranges::count_if(std::views::iota(0, 5000), yields_after_help) < 220);
  }
  SECTION("a quota") {
    thread.surroundings.yield = 900ms;
    CHECK(run_steps(thread, 8, {30500us}).yields == 1);
  }
}
