#include "wait/sleep_cost.hpp"

#include <random>

#include "tests/support/check.hpp"
#include "tests/wait/any_length.hpp"

using namespace std::chrono_literals;
using hostpace::test::any_length;
using hostpace::wait::SleepCost;
using hostpace::wait::Time;

namespace {

struct Loop {
  Time wait;
  Time host_time = 50us;
  Time unsteadiness{};  ///< The mean of what the host adds by chance, at times far more.
  SleepCost learned;
  std::mt19937 random{1};

  double share_that_polls(int steps, Time cost) {
    double polled = 0;
    for (int step = 0; step < steps; ++step) {
      const bool polls = learned.prefers_polling(wait, 0.01);
      learned.record(host_time + unsteadiness * std::exponential_distribution{}(random) + (polls ? 0us : cost), !polls);
      polled += polls ? 1 : 0;
    }
    return polled / steps;
  }
};

}  // namespace

TEST_CASE("short waits poll for as long as sleeping slows their code by more than is allowed") {
  CHECK(rc::check([] {
    Loop loop{.wait = any_length(30us, 200us), .unsteadiness = any_length(100ns, 5us)};
    for (const Time cost : {9us, 0us, 9us}) {
      loop.share_that_polls(15'000, cost);
      const double polled = loop.share_that_polls(5000, cost);
      RC_ASSERT((cost > 0us ? 1 - polled : polled) < 0.05);
    }
  }));
}

TEST_CASE("what a sleep costs is known within fifty waits") {
  Loop loop{.wait = 120us, .unsteadiness = 2us};
  loop.share_that_polls(50, 8us);
  CHECK(loop.share_that_polls(200, 8us) > 0.95);
}

TEST_CASE("no wait polls where no sleep could cost too much") {
  CHECK(Loop{.wait = 1ms}.share_that_polls(1000, 15us) == 0);
  CHECK(Loop{.wait = 30us, .host_time = 5us}.share_that_polls(1000, 1500ns) == 0);
}
