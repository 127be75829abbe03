#include <ranges>

#include "tests/support/check.hpp"
#include "tests/wait/any_length.hpp"
#include "tests/wait/totals.hpp"

using namespace hostpace::test;
namespace policy = hostpace::wait;

TEST_CASE("it yields to other waiters") {
  SimulatedThread thread;
  thread.surroundings.yield = 4us;
  const Totals totals = settled(thread, {60us});
  CHECK(totals.sleeps == 0);
  CHECK(totals.yields > 300 * 10);
}

TEST_CASE("brief turns go unwatched until one in sixteen, a long one, or another site's") {
  const std::array<int, 2> sites{};
  policy::BriefTurns turns;
  const auto is_unwatched = [&](int site, int pauses, Time length) {
    turns.begin_wait(&sites[site]);
    while (pauses-- > 0) turns.just_yields();
    return turns.ends_unwatched(length);
  };
  CHECK_FALSE(is_unwatched(0, 2, 20us));
  turns.leave_unwatched(sites.data());
  SECTION("the sixteenth") {
    for (int wait = 0; wait < 15; ++wait) CHECK(is_unwatched(0, 2, 20us));
  }
  SECTION("a stall") { CHECK(is_unwatched(0, 1, 4ms)); }
  SECTION("many yields") { CHECK_FALSE(is_unwatched(0, 100, 100us)); }
  SECTION("another site") { CHECK_FALSE(is_unwatched(1, 2, 20us)); }
  CHECK_FALSE(is_unwatched(0, 2, 20us));
}

TEST_CASE("alone on a core it seldom yields, and still finds a waiter that comes") {
  SimulatedThread thread;
  CHECK(settled(thread, {50us}).yields < 300 / 5.0);
  thread.surroundings.yield = 4us;
  run_steps(thread, 20, {50us});
  CHECK(run_steps(thread, 100, {50us}).sleeps == 0);
}

TEST_CASE("short steps get a short slice only where wake-ups often need a nudge, and no other waiter would pay") {
  const auto [length, waiters, lost, slices] = GENERATE(table<Time, int, double, int>({
      {52us, 1, 0.15, 1},
      {52us, 2, 0.15, 0},
      {52us, 1, 0.005, 0},
      {300us, 1, 0.005, 1},
  }));
  SimulatedThread thread;
  thread.surroundings = {.yield = 4ms, .lost_wakeups = lost, .waiters = waiters};
  run_steps(thread, 10'000, {length});
  CHECK(std::min(thread.step(length).short_slices, 1) == slices);
}

TEST_CASE("it stops yielding beside real work, and starts again when that has gone") {
  SimulatedThread thread;
  thread.surroundings.yield = 4us;
  settled(thread, {200us});
  thread.surroundings.yield = 4ms;
  const Totals beside_work = run_steps(thread, 20'000, {200us});
  CHECK(beside_work.yields < 10);
  CHECK(beside_work.loss() < 0.025);

  thread.surroundings.yield = 4us;
  run_steps(thread, 5000, {200us});
  CHECK(run_steps(thread, 100, {200us}).yields > 100 * 10);
}

TEST_CASE("wake-ups get help only while they lose the core") {
  SimulatedThread thread;
  CHECK(settled(thread, {200us}).helped_sleeps == 0);
  thread.surroundings.lost_wakeups = 0.02;
  run_steps(thread, 500, {200us});
  const Totals contended = run_steps(thread, 20'000, {200us});
  CHECK(contended.helped_sleeps > 0.9 * contended.sleeps);
  CHECK(contended.loss() < 0.04);

  thread.surroundings.lost_wakeups = 0;
  run_steps(thread, 15'000, {200us});
  CHECK(run_steps(thread, 100, {200us}).helped_sleeps == 0);
}

TEST_CASE("beside real work, help and sleep go only to steps that are long enough to pay for them") {
  const auto with = [](Time length) {
    SimulatedThread thread;
    thread.surroundings.lost_wakeups = 0.02;
    thread.host_work = 2us;
    run_steps(thread, 1000, {200us});
    run_steps(thread, static_cast<int>(1s / (length + thread.host_work)), {length});
    return run_steps(thread, 1000, {length});
  };
  CHECK(with(100us).helped_sleeps > 900);
  const Totals short_steps = with(17us);
  CHECK(short_steps.sleeps > 500);
  CHECK(short_steps.helped_sleeps <= 1);
  CHECK(with(8us).sleeps < 100);
  CHECK(with(12us).sleeps < 100);
}

TEST_CASE("beside real work it polls through a narrow window, where it would nap on a core of its own") {
  const auto sleeps_in_step = [](Time yield) {
    SimulatedThread thread;
    thread.surroundings.yield = yield;
    thread.host_work = 100us;
    return settled(thread, {900us}).sleeps / 300;
  };
  CHECK(sleeps_in_step(250ns) > 4);
  CHECK(sleeps_in_step(4ms) < 2.5);
}

TEST_CASE("beside real work and other waiters, short waits are watched for unless a late start made them so") {
  const Time held_up = GENERATE(Time{}, Time{60us});
  SimulatedThread thread;
  thread.surroundings = {.yield = 4ms, .waiters = 2};
  const auto short_step = [&] {
    thread.preempted = held_up;
    const Time late = thread.step(15us).late;
    thread.preempted = {};
    return late;
  };
  for (int round = 0; round < 200; ++round) {
    run_steps(thread, 3, {90us});
    short_step();
  }
  run_steps(thread, 3, {90us});
  CHECK((short_step() < 20us) == (held_up == Time{}));
}

TEST_CASE("it takes turns with waiters that have much host work, but not with real work that is as slow to give way") {
  const auto yields_per_step = [](Time host_work, Time yield, double lost_wakeups) {
    SimulatedThread thread;
    thread.host_work = host_work;
    thread.surroundings = {.yield = yield, .lost_wakeups = lost_wakeups, .help_works = false};
    run_steps(thread, 30, {1ms});
    return run_steps(thread, 3000, {1ms}).yields / 3000;
  };
  // Their turns take less than a slice.
  CHECK(yields_per_step(500us, 1500us, 0) > 0.99);
  // They take more, but a sleeper has to wait for them too.
  CHECK(yields_per_step(1ms, 4ms, 1) > 0.95);
  CHECK(yields_per_step(1ms, 4ms, 0) < 0.02);
  CHECK(yields_per_step(20us, 4ms, 1) < 0.02);
}

TEST_CASE("a passing job leaves a free core to cool for only a moment, and one that stays is asked just once more") {
  SimulatedThread thread;
  const auto outcomes_for = [&](Time time) {
    std::vector<SimulatedThread::Outcome> outcomes;
    for (const Time end = thread.now() + time; thread.now() < end;) outcomes.push_back(thread.step(1300us));
    return outcomes;
  };
  const auto keeps_warm = [](const SimulatedThread::Outcome& outcome) {
    return std::ranges::all_of(outcome.sleeps, [](const auto& sleep) { return sleep.idle < 200us; });
  };
  outcomes_for(1100ms);
  SECTION("it passes, as a neighbour or as a pause of the whole machine") {
    thread.surroundings.yield = GENERATE(Time{4ms}, Time{30ms});
    outcomes_for(10ms);
    thread.surroundings.yield = 250ns;
    CHECK_FALSE(keeps_warm(thread.step(1300us)));
    outcomes_for(150ms);
    CHECK(std::ranges::all_of(outcomes_for(100ms), keeps_warm));
  }
  SECTION("it stays") {
    thread.surroundings.yield = 4ms;
    outcomes_for(20ms);
    CHECK(std::ranges::count_if(outcomes_for(800ms), &SimulatedThread::Outcome::yields) == 1);
  }
}

TEST_CASE("a thread that its own work keeps busy loses under 0.5% to yields beside real work") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    thread.host_work = any_length(3ms, 200ms);
    const Time length = thread.host_work * (0.001 + any_share(0.3));
    settled(thread, {length});
    thread.surroundings.yield = length + 8ms;
    const auto steps_in = [&](Time time) { return static_cast<int>(time / thread.host_work); };
    run_steps(thread, steps_in(20s), {length});
    const Totals totals = run_steps(thread, steps_in(40s), {length});
    RC_ASSERT(totals.yields * 8ms < totals.work * 0.005);
  }));
}

TEST_CASE("a thread that hardly waits spins, but not through a long wait") {
  SimulatedThread thread;
  thread.host_work = 10ms;
  const Totals totals = settled(thread, {100us});
  CHECK(totals.yields + totals.sleeps == 0);
  CHECK(thread.step(50ms).cpu < 5ms);
}

TEST_CASE("a thread of a pool, which sleeps between its waits, does not spin") {
  SimulatedThread thread;
  thread.asleep = 30ms;
  CHECK(settled(thread, {400us}).cpu < 300 * 60us);
}

TEST_CASE("slow yields stop even where steps are long enough to hide them") {
  SimulatedThread thread;
  thread.asleep = 300ms;
  thread.surroundings.yield = 6ms;
  CHECK(settled(thread, {20ms}).yields < 150);
}

TEST_CASE("a pause of the program's does not make yielding look good") {
  SimulatedThread thread;
  thread.host_work = 10ms;
  thread.surroundings.yield = 9ms;
  run_steps(thread, 2000, {1ms});
  double yields = 0;
  for (int round = 0; round < 50; ++round) {
    thread.host_work = 300ms;
    thread.step(1ms);
    thread.host_work = 10ms;
    yields += run_steps(thread, 30, {1ms}).yields;
  }
  CHECK(yields < 10);
}

TEST_CASE("yields are tried again within a second or two when steps become much shorter") {
  SimulatedThread thread;
  thread.host_work = 30ms;
  thread.surroundings.yield = 9ms;
  run_steps(thread, 1000, {1ms});
  while (thread.step(1ms).yields == 0) {
  }
  run_steps(thread, 5, {1ms});
  thread.host_work = 10ms;
  thread.surroundings.yield = 20us;
  run_steps(thread, 150, {1ms});
  CHECK(run_steps(thread, 10, {1ms}).yields >= 10);
}

TEST_CASE("a throng of waiters on one core leaves most of it free, and each is at most one sleep late") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    const int waiters = *rc::gen::resize(100, rc::gen::inRange(17, 600));
    thread.surroundings.waiters = waiters;
    const Totals totals = run_steps(thread, 20, {20ms});
    RC_ASSERT(totals.yields == 0);
    RC_ASSERT(totals.cores() * waiters < 0.6);
    RC_ASSERT(totals.late / 20 < 13us * waiters);
  }));
}

TEST_CASE("prompt help begins as soon as yields meet real work, and stops while its nudges are wasted") {
  const auto share_helped = [](double lost_wakeups, bool help_works, int steps) {
    SimulatedThread thread;
    thread.host_work = 100us;
    thread.surroundings = {.yield = 4ms, .lost_wakeups = lost_wakeups, .help_works = help_works};
    run_steps(thread, 5, {300us});
    const Totals totals = run_steps(thread, steps, {300us});
    return (totals.helped_sleeps - totals.patient_sleeps) / totals.sleeps;
  };
  CHECK(share_helped(0, true, 20) == 1);
  CHECK(share_helped(0.5, true, 5000) == 1);
  const double over_its_share = share_helped(0.4, false, 5000);
  CHECK(over_its_share < 0.1);
  CHECK(over_its_share > 0.005);
}

TEST_CASE("a thread over its share gets patient help, if its runs are long and it is not among waiters alone") {
  const auto [host_work, yield, waiters, patient, slices] = GENERATE(table<Time, Time, int, bool, bool>({
      {300us, 20ms, 1, true, true},
      {300us, 20ms, 2, true, false},
      {300us, 20ms, 4, false, false},
      {60us, 20ms, 1, false, false},
      {60ms, 10ms, 2, false, false},
  }));
  CAPTURE(host_work.count(), waiters);
  SimulatedThread thread;
  thread.host_work = host_work;
  thread.surroundings = {.yield = yield * 0.9, .lost_wakeups = 0.3, .help_works = false, .waiters = waiters};
  run_steps(thread, 200, {300us + host_work / 10});
  const Totals totals = run_steps(thread, 3000, {300us + host_work / 10});
  CHECK((totals.patient_sleeps > totals.sleeps / 2) == patient);
  CHECK((totals.short_slices > totals.sleeps / 2) == slices);
}

TEST_CASE("on a core that real work fills, long runs get prompt help unless other waiters are there") {
  const int waiters = GENERATE(1, 2);
  SimulatedThread thread;
  thread.host_work = 2ms;
  thread.surroundings = {.yield = 9ms, .waiters = waiters};
  const Totals totals = settled(thread, {3ms});
  CHECK(totals.helped_sleeps > 0.9 * totals.sleeps);
  CHECK(totals.patient_sleeps == (waiters == 1 ? 0 : totals.helped_sleeps));
  CHECK(totals.short_slices == 0);
}

TEST_CASE("after a long run, a thread cuts in on real work but not on other waiters") {
  const int waiters = GENERATE(1, 2);
  SimulatedThread thread;
  thread.host_work = 400us;
  thread.surroundings = {.yield = 4ms, .waiters = waiters};
  const Totals totals = settled(thread, {1ms});
  CHECK(totals.helped_sleeps == totals.sleeps);
  CHECK(totals.short_slices == (waiters == 1 ? totals.sleeps : 0));
  CHECK(totals.patient_sleeps == (waiters == 1 ? 0 : totals.sleeps));
}

TEST_CASE("the more waiters a core is known to have, the longer their turns may take") {
  const int waiters = GENERATE(1, 8);
  SimulatedThread thread;
  thread.host_work = 50us;
  thread.surroundings = {.yield = 800us, .waiters = waiters};
  CHECK((settled(thread, {100us}).yields >= 300) == (waiters == 8));
}

TEST_CASE("beside real work, waking behind another waiter is no reason to stop sleeping") {
  SimulatedThread thread;
  thread.host_work = 5us;
  thread.surroundings = {.yield = 4ms, .collisions = 0.7, .other_run = 40us};
  const Totals totals = settled(thread, {45us});
  CHECK(totals.sleeps > 0.9 * 300);
  CHECK(totals.cpu / 300 < 15us);
}

TEST_CASE("among waiters with much host work it keeps its turn, and sleeps only when that work is rare") {
  const auto sleeps = [](Time host_work) {
    SimulatedThread thread;
    thread.host_work = host_work;
    thread.surroundings.yield = 20us;
    return settled(thread, {3ms}).sleeps;
  };
  CHECK(sleeps(800us) == 0);
  CHECK(sleeps(50us) >= 300);
}

TEST_CASE("where CPU time is dear, a wait that outlasts its forecast naps") {
  SimulatedThread thread;
  thread.host_work = 450us;
  thread.surroundings = {.oversleep = 15us, .yield = 4ms, .lost_wakeups = 0.6, .help_works = false};
  settled(thread, {100us});
  thread.surroundings.lost_wakeups = 0;
  CHECK(thread.step(420us).cpu < 150us);
}
