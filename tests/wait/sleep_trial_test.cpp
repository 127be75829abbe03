#include "tests/support/check.hpp"
#include "tests/wait/simulated_thread.hpp"

using namespace hostpace::test;

namespace {

double share_that_sleeps(SimulatedThread& thread, int waits, Time length, double jitter = 0.002) {
  double slept = 0;
  for (int wait = 0; wait < waits; ++wait) slept += thread.step(thread.jittered(length, jitter)).sleeps.empty() ? 0 : 1;
  return slept / waits;
}

SimulatedThread slowed_by_sleep(Time after_sleep, Time length) {
  SimulatedThread thread;
  thread.host_work = 25us;
  thread.surroundings.after_sleep = after_sleep;
  share_that_sleeps(thread, 1200, length);
  return thread;
}

}  // namespace

TEST_CASE("short steps poll on a free core if sleeping slows them by more than the allowance covers") {
  SimulatedThread thread = slowed_by_sleep(12us, 400us);
  CHECK(share_that_sleeps(thread, 20'000, 400us) < 0.02);

  SECTION("until it no longer does") {
    thread.surroundings.after_sleep = 0us;
    share_that_sleeps(thread, 4500, 400us);
    CHECK(share_that_sleeps(thread, 1000, 400us) > 0.98);
  }
  SECTION("or more is allowed") {
    thread.allowance = 0.05;
    share_that_sleeps(thread, 4500, 400us);
    CHECK(share_that_sleeps(thread, 1000, 400us) > 0.98);
  }
  SECTION("or the waits become long") {
    CHECK(thread.step(1s).cpu < 50ms);
    CHECK(share_that_sleeps(thread, 100, 20ms) == 1);
    CHECK(thread.step(20ms).cpu < 1ms);
  }
  SECTION("or real work comes to the core") {
    thread.surroundings.yield = 4ms;
    share_that_sleeps(thread, 10, 400us);
    CHECK(share_that_sleeps(thread, 1000, 400us) > 0.98);
  }
}

TEST_CASE("steps go on sleeping if they are long, if the loss is a few microseconds, or if they merely vary") {
  const auto [after_sleep, length, jitter] =
      GENERATE(table<Time, Time, double>({{15us, 2ms, 0.002}, {1us, 60us, 0.002}, {0us, 400us, 0.3}}));
  SimulatedThread thread = slowed_by_sleep(after_sleep, length);
  CHECK(share_that_sleeps(thread, 50'000, length, jitter) > 0.9);
}

TEST_CASE("waits whose lengths come round in a period are not taken to lose by sleeping") {
  const auto lengths = GENERATE(std::vector<Time>{600us, 600us, 600us, 600us, 600us, 600us, 600us, 900us},
                                std::vector<Time>{600us, 400us, 400us, 900us, 500us, 400us});
  SimulatedThread thread = slowed_by_sleep(0us, 600us);
  double slept = 0;
  for (int wait = 0; wait < 50'000; ++wait) slept += share_that_sleeps(thread, 1, lengths[wait % lengths.size()]);
  CHECK(slept / 50'000 > 0.9);
}
