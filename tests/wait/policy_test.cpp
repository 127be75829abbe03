#include <cmath>
#include <span>

#include "tests/support/check.hpp"
#include "tests/wait/any_length.hpp"
#include "tests/wait/totals.hpp"
#include "wait/sites.hpp"

using namespace hostpace::test;
namespace policy = hostpace::wait;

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
  const bool has_interrupts = GENERATE(true, false);
  const auto deep_sleeps = [&](Time length) {
    SimulatedThread thread;
    thread.surroundings = {.deep_idle_exit = 200us, .has_interrupts = has_interrupts};
    const Totals totals = settled(thread, {length}, 0);
    CHECK(totals.loss() < 0.015);
    CHECK(totals.cores() < 0.08);
    return std::ranges::count_if(thread.step(length).sleeps, [](const auto& sleep) { return sleep.idle > 200us; });
  };
  CHECK(deep_sleeps(900us) == 0);
  CHECK(deep_sleeps(20ms) > 10);
}

TEST_CASE("interrupts keep the core warm in place of looks, except for a while after a wait has ended far too early") {
  SimulatedThread thread;
  const auto sleeps_in_step = [&] { return run_steps(thread, 100, {900us}, 0.01).sleeps / 100; };
  thread.step(10ms);
  sleeps_in_step();
  CHECK(sleeps_in_step() < 3);

  run_steps(thread, 2, {100us});
  CHECK(sleeps_in_step() > 4);
  CHECK(thread.step(100us).late < 200us);
  run_steps(thread, 300, {900us}, 0.01);
  CHECK(sleeps_in_step() < 3);
}

TEST_CASE("short waits that come now and then among long ones cost little on an idle core") {
  CHECK(rc::check([] {
    SimulatedThread thread;
    std::vector<Time> lengths(*rc::gen::inRange(3, 400), any_length(500us, 3ms));
    lengths.back() = any_length(20us, 200us);
    run_steps(thread, 1000, lengths);
    RC_ASSERT(run_steps(thread, 2000, lengths).loss() < 0.03);
  }));
}

TEST_CASE("a site that has long been regular still finds shorter waits, and learns where they end") {
  const auto [longer, shorter, every] = GENERATE(
      table<Time, Time, std::size_t>({{900us, 630us, 2}, {900us, 630us, 4}, {300us, 120us, 6}, {600us, 420us, 6}}));
  SimulatedThread thread;
  run_steps(thread, 600, {longer}, 0.02);
  std::vector<Time> lengths(every, longer);
  lengths.back() = shorter;
  run_steps(thread, 1008, lengths, 0.02);
  CHECK(run_steps(thread, 3000, lengths, 0.02).loss() < 0.01);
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

TEST_CASE("each site learns the host's time after it, and a pause does not mislead it") {
  policy::History history;
  for (int step = 0; step < 20; ++step) history.record_host_time(300us);
  CHECK(history.host_time() == 300us);
  history.record_host_time(1s);
  CHECK(history.host_time() < 400us);
  history.record_host_time(20us);
  CHECK(history.host_time() == 20us);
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

TEST_CASE("a process that was stopped goes on as before, with its core kept warm") {
  SimulatedThread thread;
  thread.surroundings.deep_idle_exit = 200us;
  settled(thread, {900us});
  thread.surroundings.suspension = 30s;
  thread.step(900us);
  CHECK(run_steps(thread, 300, {900us}).loss() < 0.015);
}

TEST_CASE("a wait whose first look waits too learns the time that passed before it") {
  SimulatedThread thread;
  hostpace::wait::History outer;
  hostpace::wait::History inner;
  hostpace::wait::Experience experience;
  const auto wait_until = [&](hostpace::wait::History& site, auto done) {
    hostpace::wait::Wait{thread, site, experience, thread.now(), thread.allowance}.until(done);
  };
  const auto passing_of = [&](Time length) {
    return [&thread, end = thread.now() + length] { return thread.now() >= end; };
  };
  wait_until(outer, passing_of(300us));
  const Time ended = thread.now();
  thread.relax();
  const Time between = thread.now() - ended;
  wait_until(outer, [&] {
    wait_until(inner, passing_of(300us));
    return true;
  });
  CHECK((outer.host_time() > Time{} && outer.host_time() <= between));
}
