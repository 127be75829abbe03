#include "model/run_queue.hpp"

#include "tests/support/check.hpp"

TEST_CASE("a thread that slept in debt takes the core back, unless the scheduler has looked in between") {
  const bool ticks = GENERATE(false, true);
  hostpace::RunQueue core{4000};
  hostpace::Scheduled waiter;
  hostpace::Scheduled busy;
  core.add(waiter);
  core.add(busy);
  core.charge(20);
  core.sleep();
  REQUIRE((waiter.delayed && core.running() == &busy));
  core.charge(50);
  if (ticks) core.tick();
  core.add(waiter);
  CHECK(core.running() == (ticks ? &busy : &waiter));
}
