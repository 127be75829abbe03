// The reference that the planner's benchmark takes from a job's own clock.
#include "bench/plan/readings.hpp"

#include "tests/support/check.hpp"

namespace hostpace::bench {
namespace {

Reading visit_at(double rate) { return {{"seconds", "0.1"}, {"steps_per_s", figure(rate)}, {"cpu_cores", "1"}}; }

TEST_CASE("a drift of the host that both visits of a pair meet is no noise of their slowdown") {
  Slowdown slowdown;
  for (const double speed : {100, 150, 100, 150}) slowdown.add_pair(visit_at(speed), visit_at(speed / 2));
  CHECK(slowdown.value() == Approx(0.5));
  CHECK(slowdown.noise() == Approx(0).margin(1e-9));

  slowdown.is_paired = false;
  CHECK(slowdown.noise() == Approx(0.163).epsilon(0.01));
}

TEST_CASE("what only one visit of a pair meets is noise") {
  Slowdown slowdown;
  for (const double speed : {100, 150, 100, 150}) slowdown.add_pair(visit_at(250), visit_at(speed));
  CHECK(slowdown.value() == Approx(0.5));
  CHECK(slowdown.noise() == Approx(0.115).epsilon(0.01));
}

}  // namespace
}  // namespace hostpace::bench
