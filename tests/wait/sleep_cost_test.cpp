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

  Time alternation{};  ///< More host time in every second step.

  double share_that_polls(int steps, Time cost) {
    double polled = 0;
    for (int step = 0; step < steps; ++step) {
      const bool polls = learned.prefers_polling(wait, 0.01);
      const Time by_chance = unsteadiness * std::exponential_distribution{}(random);
      learned.record(host_time + by_chance + alternation * (step % 2) + (polls ? 0us : cost));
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

TEST_CASE("a sleep may take the allowance, and no more") {
  const auto polled = [](Time cost) {
    Loop loop{.wait = 450us, .unsteadiness = 3us};
    loop.share_that_polls(2000, cost);
    return loop.share_that_polls(2000, cost);
  };
  CHECK(polled(3us) < 0.1);
  CHECK(polled(7us) > 0.9);
}

TEST_CASE("what a sleep costs is known within a hundred waits") {
  Loop loop{.wait = 120us, .unsteadiness = 2us};
  loop.share_that_polls(100, 8us);
  CHECK(loop.share_that_polls(200, 8us) > 0.95);
}

TEST_CASE("it is found too where the host's time varies by several times as much") {
  std::vector<double> polled;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Loop loop{.wait = 330us, .host_time = 30us, .unsteadiness = 20us, .random = std::mt19937{seed}};
    polled.push_back(loop.share_that_polls(3000, 9us));
  }
  CHECK(std::ranges::count_if(polled, [](double share) { return share < 0.6; }) < 20);
}

TEST_CASE("no wait polls where no sleep could cost too much") {
  CHECK(Loop{.wait = 1ms}.share_that_polls(1000, 15us) == 0);
  CHECK(Loop{.wait = 30us, .host_time = 5us}.share_that_polls(1000, 1500ns) == 0);
}

TEST_CASE("host work that varies is not taken for the cost of sleeping") {
  CHECK(rc::check([] {
    Loop loop{.wait = any_length(50us, 500us),
              .host_time = any_length(2us, 50us),
              .unsteadiness = any_length(100ns, 50us),
              .alternation = any_length(100ns, 100us)};
    RC_ASSERT(loop.share_that_polls(20'000, 0us) < 0.2);
  }));
}

TEST_CASE("polling is put off for ever longer where it keeps losing the core, as under a quota") {
  hostpace::wait::Rests rests;
  SleepCost site;
  int interruptions = 0;
  Time polled{};
  for (Time now = 1s; now < 61s;) {
    const bool polls = rests.begin(site, now, 150us, 0.01);
    rests.end(now += 150us);
    now += polls ? 50us : 59us;
    if (polls) polled += 200us;
    if (polls && polled > 50ms) {
      rests.interrupt(now);
      polled = {};
      ++interruptions;
    }
  }
  CHECK((interruptions >= 3 && interruptions <= 5));
}
