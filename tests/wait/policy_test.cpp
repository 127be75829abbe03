#include <cmath>
#include <span>

#include "tests/support/check.hpp"
#include "tests/wait/any_length.hpp"
#include "tests/wait/simulated_thread.hpp"
#include "wait/sites.hpp"

using namespace hostpace::test;
namespace policy = hostpace::wait;

namespace {

double any_share(double most) { return *rc::gen::resize(100, rc::gen::inRange(0, 101)) * most / 100; }

struct Totals {
  Time work{}, late{}, cpu{};
  double yields = 0, sleeps = 0, helped_sleeps = 0;
  [[nodiscard]] double loss() const { return late / (work + late); }
  [[nodiscard]] double cores() const { return cpu / (work + late); }
};

/// Takes the lengths in turn.
Totals run_steps(SimulatedThread& thread, int count, const std::vector<Time>& lengths, double jitter = 0.1) {
  Totals totals;
  for (int step = 0; step < count; ++step) {
    const Time length = thread.jittered(lengths[step % lengths.size()], jitter);
    const auto outcome = thread.step(length);
    totals.work += length + thread.host_work;
    totals.late += outcome.late;
    totals.cpu += outcome.cpu;
    totals.yields += outcome.yields;
    totals.sleeps += static_cast<double>(outcome.sleeps.size());
    totals.helped_sleeps += outcome.helped_sleeps;
  }
  return totals;
}

Totals settled(SimulatedThread& thread, const std::vector<Time>& lengths, double jitter = 0.1) {
  run_steps(thread, 60, lengths, jitter);
  return run_steps(thread, 300, lengths, jitter);
}

}  // namespace

TEST_CASE("whatever came before, a wait never ends early and no sleep passes the cap") {
  const auto property = [] {
    SimulatedThread thread;
    thread.surroundings = {
        .oversleep = any_length(2us, 60us), .deep_idle_exit = any_length(1us, 300us), .lost_wakeups = any_share(0.1)};
    thread.allowance = any_share(0.5);
    for (int run = 0; run < 6; ++run) {
      const Time length = any_length(1us, thread.allowance > 0 ? 2s : 1ms);
      const int steps = *rc::gen::inRange(1, 8);
      for (int step = 0; step < steps; ++step) {
        const auto outcome = thread.step(thread.jittered(length, 0.3));
        RC_ASSERT(outcome.late >= Time{});
        for (const auto& sleep : outcome.sleeps) RC_ASSERT(sleep.length <= std::max<Time>(1ms, sleep.elapsed / 16));
      }
    }
  };
  CHECK(rc::check(property));
}

TEST_CASE("steady waits lose about the allowance at most") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    thread.surroundings = {.oversleep = any_length(3us, 20us), .deep_idle_exit = any_length(1us, 60us)};
    thread.allowance = 0.01 + any_share(0.09);
    const Time length = any_length(20us, 1s);
    const double jitter = any_share(0.5);
    const Totals totals = settled(thread, {length}, jitter);
    RC_ASSERT(totals.loss() < 1.5 * thread.allowance + 0.01);
  }));
}

TEST_CASE("waits of 200 us or more are mostly slept through") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    const Time length = any_length(200us, 1s);
    RC_ASSERT(settled(thread, {length}, any_share(0.1)).cores() < (length < 2ms ? 0.16 : 0.06));
  }));
}

TEST_CASE("a larger allowance saves more CPU, and none gives up nothing") {
  const auto with = [](double allowance) {
    SimulatedThread thread;
    thread.allowance = allowance;
    return settled(thread, {400us}, 0.3);
  };
  CHECK(with(0).sleeps == 0);
  CHECK(with(0).loss() < 0.001);
  CHECK(with(0.002).cores() > with(0.01).cores());
  CHECK(with(0.01).cores() > 2 * with(0.1).cores());
}

TEST_CASE("it recovers from any change of length within ten waits") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    const Time before = any_length(5us, 1s);
    const Time after = any_length(5us, 1s);
    run_steps(thread, 30, {before});
    run_steps(thread, 10, {after});
    RC_ASSERT(run_steps(thread, 10, {after}).loss() < 0.08);
  }));
}

TEST_CASE("a 5 us wait after waits of a second costs a millisecond, once") {
  SimulatedThread thread;
  run_steps(thread, 20, {1s});
  CHECK(thread.step(5us).late < 1.01ms);
  CHECK(thread.step(5us).late < 1us);
}

TEST_CASE("short and long waits from one site are both met on time") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    const Time longer = any_length(500us, 50ms);
    const Time shorter = any_length(5us, longer / 4);
    // The short ones begin only once the long ones have been learned.
    run_steps(thread, 20, {longer});
    const Totals totals = settled(thread, {shorter, longer});
    RC_ASSERT(totals.loss() < 0.035);
    RC_ASSERT(totals.cores() < 0.25);
  }));
}

TEST_CASE("a core is kept out of deep idle, unless the wait is long enough to afford it") {
  const auto deep_sleeps = [](Time length) {
    SimulatedThread thread;
    thread.surroundings.deep_idle_exit = 200us;
    const Totals totals = settled(thread, {length}, 0);
    CHECK(totals.loss() < 0.015);
    CHECK(totals.cores() < 0.08);
    return std::ranges::count_if(thread.step(length).sleeps, [](const auto& sleep) { return sleep.length > 200us; });
  };
  CHECK(deep_sleeps(900us) == 0);
  CHECK(deep_sleeps(20ms) > 10);
}

TEST_CASE("on an idle core it is awake well before code that a sleep slows, unless the allowance covers that") {
  const auto awake = [](Time sleep_cost, double allowance) {
    SimulatedThread thread;
    thread.host_work = 70us;
    thread.sleep_cost = sleep_cost;
    thread.allowance = allowance;
    return settled(thread, {430us}, 0.01).cpu / 300;
  };
  CHECK(awake(5us, 0.01) > awake(0us, 0.01) + 12us);
  CHECK(awake(5us, 0.1) < awake(0us, 0.01));
}

TEST_CASE("a short step that a sleep slows polls, but not beside others, with a larger allowance, or in a long wait") {
  SimulatedThread thread;
  thread.host_work = 50us;
  thread.sleep_cost = 9us;
  REQUIRE(settled(thread, {150us}).sleeps < 15);
  SECTION("real work") {
    thread.surroundings.yield = 4ms;
    CHECK(settled(thread, {150us}).sleeps > 250);
  }
  SECTION("a throng") {
    thread.surroundings.waiters = 20;
    CHECK(settled(thread, {150us}).sleeps > 250);
  }
  SECTION("allowance") {
    thread.allowance = 0.05;
    CHECK(settled(thread, {150us}).sleeps > 250);
  }
  SECTION("a long wait") { CHECK(thread.step(50ms).cpu < 5ms); }
}

TEST_CASE("a core is not kept warm where wake-ups are dear") {
  SimulatedThread thread;
  thread.surroundings.oversleep = 60us;
  CHECK(settled(thread, {5ms}, 0).cores() < 0.1);
}

TEST_CASE("being held up across the end of a wait does not widen its window") {
  policy::History history;
  for (const Time length : {190us, 200us, 210us}) history.record_end(length, std::nullopt);
  const auto window = history.window_after({});
  CHECK(window->end_between(180us, 480us) == 200us);
  CHECK(window->end_between(208us, 216us) == 212us);
  CHECK(window->end_between(300us, 500us) == 400us);
}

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

TEST_CASE("a thread with short steps shortens its slice beside real work, unless other waiters would pay for that") {
  const int waiters = GENERATE(1, 2);
  SimulatedThread thread;
  thread.surroundings = {.yield = 4ms, .lost_wakeups = 0.02, .waiters = waiters};
  run_steps(thread, 10'000, {52us});
  CHECK(thread.step(52us).short_slices == (waiters == 1 ? 1 : 0));
}

TEST_CASE("a window holds the latest sixteen waits in order") {
  CHECK(rc::check([] {
    policy::History history;
    std::vector<Time> lengths(*rc::gen::inRange(1, 60));
    for (Time& length : lengths) history.record_end(length = 100us + 1us * *rc::gen::inRange(0, 12), std::nullopt);
    const auto latest = std::span{lengths}.last(std::min(lengths.size(), policy::history_length));
    std::ranges::sort(latest);
    const auto window = history.window_after({});
    RC_ASSERT(std::ranges::equal(std::span{window->ends}.first(window->count), latest));
  }));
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
  const Totals short_steps = with(18us);
  CHECK(short_steps.sleeps > 500);
  CHECK(short_steps.helped_sleeps == 0);
  CHECK(with(8us).sleeps < 100);
}

TEST_CASE("each site learns the host's time after it, and a pause does not mislead it") {
  policy::History history;
  for (int step = 0; step < 20; ++step) history.record_host_time(300us);
  CHECK(history.host_time() == 300us);
  history.record_host_time(1s);
  CHECK(history.host_time() < 400us);
  history.record_host_time(20us);
  CHECK(history.host_time() == 20us);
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
    return std::ranges::all_of(outcome.sleeps, [](const auto& sleep) { return sleep.length < 200us; });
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

TEST_CASE("each site has its own history, and the least used gives way") {
  policy::Sites known;
  static const std::array<char, 100> sites{};
  known.history_of(&sites[0]).record_end(5ms, std::nullopt);
  known.history_of(&sites[1]).record_end(9ms, std::nullopt);
  for (const char& site : std::span{sites}.subspan(2)) {
    CHECK_FALSE(known.history_of(&site).window_after({}));
    CHECK(known.history_of(&sites[0]).window_after({})->first() == 5ms);
  }
  CHECK_FALSE(known.history_of(&sites[1]).window_after({}));
}

TEST_CASE("help begins as soon as yields meet real work, and stops while its nudges are wasted") {
  const auto share_helped = [](double lost_wakeups, bool help_works, int steps) {
    SimulatedThread thread;
    thread.host_work = 100us;
    thread.surroundings = {.yield = 4ms, .lost_wakeups = lost_wakeups, .help_works = help_works};
    run_steps(thread, 5, {300us});
    const Totals totals = run_steps(thread, steps, {300us});
    return totals.helped_sleeps / totals.sleeps;
  };
  CHECK(share_helped(0, true, 20) == 1);
  CHECK(share_helped(0.5, true, 5000) == 1);
  const double over_its_share = share_helped(0.4, false, 5000);
  CHECK(over_its_share < 0.1);
  CHECK(over_its_share > 0.005);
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

TEST_CASE("a process that was stopped goes on as before, with its core kept warm") {
  SimulatedThread thread;
  thread.surroundings.deep_idle_exit = 200us;
  settled(thread, {900us});
  thread.surroundings.suspension = 30s;
  thread.step(900us);
  CHECK(run_steps(thread, 300, {900us}).loss() < 0.015);
}
