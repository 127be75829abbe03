#include "wait/launch_queue.hpp"

#include <vector>

#include "tests/support/check.hpp"
#include "tests/wait/any_length.hpp"

using namespace std::chrono_literals;
using hostpace::test::any_length;
using hostpace::wait::LaunchQueue;
using hostpace::wait::Time;

namespace {

/// A thread that launches without end, and never waits by name.
struct SimulatedQueue {
  int places;
  Time launch;
  bool starts_full = false;

  struct Phase {
    Time kernel;
    int launches;
    int places_each = 1;  ///< With the records and copies that come with each launch.
  };
  struct Outcome {
    double idle;  ///< The card's share of the time.
    Time mean_sleep;
  };

  [[nodiscard]] Outcome run(const std::vector<Phase>& phases, Time length) const {
    LaunchQueue sleeps;
    std::vector<Time> ends(places);
    Time clock{}, card_free{}, idle{}, slept{};
    std::uint64_t launches = 0;
    std::size_t taken = 0;
    int sleep_count = 0;
    if (starts_full) sleeps.presume_deep();
    while (starts_full && taken < ends.size()) ends[++taken % places] = card_free += phases.front().kernel;
    while (clock < length) {
      for (const Phase& phase : phases) {
        for (int count = 0; count < phase.launches; ++count) {
          ++launches;
          const Time room = ends[(taken + phase.places_each) % places];
          for (const Time start = clock += launch; clock < room; ++sleep_count) {
            const Time sleep = sleeps.sleep_in(launches, clock - start).value_or(room - clock + 1ns);
            clock += sleep;
            slept += sleep;
          }
          idle += std::max(clock - card_free, Time{});
          card_free = std::max(card_free, clock) + phase.kernel;
          for (int place = 0; place < phase.places_each; ++place) ends[++taken % places] = card_free;
        }
      }
    }
    return {idle / clock, slept / std::max(sleep_count, 1)};
  }
};

}  // namespace

TEST_CASE("a full launch queue is slept on for long, but not until it is empty, however few places it has") {
  CHECK(rc::check([] {
    const SimulatedQueue queue{.places = *rc::gen::element(8, 30, 128, 400, 1022), .launch = any_length(3us, 30us)};
    const Time kernel = std::max(any_length(60us, 1ms), Time{2ms} / queue.places) + queue.launch;
    const auto outcome = queue.run({{kernel, 1}}, 5s);
    RC_ASSERT(outcome.idle < 0.01);
    if (queue.places == 1022 && kernel > queue.launch * 5 + 100us) RC_ASSERT(outcome.mean_sleep > 4ms);
  }));
}

TEST_CASE("a run of short kernels behind long ones costs the card little") {
  const int long_kernels = GENERATE(100, 1000, 10'000);
  const SimulatedQueue queue{.places = 1022, .launch = 2us};
  CHECK(queue.run({{300us, long_kernels}, {2500ns, 3000}}, 20s).idle < 0.01);
}

TEST_CASE("sleeps shrink when each launch begins to take several places") {
  const int places_each = GENERATE(2, 3, 4);
  const SimulatedQueue queue{.places = 1022, .launch = 3us};
  CHECK(queue.run({{60us, 50'000}, {20us, 150'000, places_each}}, 5s).idle < 0.01);
}

TEST_CASE("an unknown call gets one sleep in a queue that is nearly full, and none otherwise") {
  LaunchQueue queue;
  CHECK_FALSE(queue.sleep_after(100));
  queue.sleep_in(1023, {});
  CHECK(queue.sleep_after(1050));
  CHECK_FALSE(queue.sleep_after(1050));
  CHECK_FALSE(queue.sleep_after(1060));
  queue.sleep_in(1070, {});
  SECTION("after many launches") { CHECK_FALSE(queue.sleep_after(2000)); }
  SECTION("after a wait") {
    queue.note_wait();
    CHECK_FALSE(queue.sleep_after(1100));
  }
}

TEST_CASE("launches that each wait are not taken for a full queue") {
  LaunchQueue queue;
  for (std::uint64_t launch = 1; launch < 500; ++launch) REQUIRE_FALSE(queue.sleep_in(launch, 1ms));
  // A capture makes many launches that do not wait.
  int sleeps = 0;
  for (std::uint64_t launch = 1100; launch < 1500; ++launch) sleeps += queue.sleep_in(launch, {}) ? 1 : 0;
  CHECK((sleeps > 0 && sleeps < 20));
}

TEST_CASE("launches that each wait are seldom slept in, though some seem not to wait") {
  const int every = GENERATE(5, 13, 100, 1000);
  const int in_a_row = GENERATE(1, 3);
  LaunchQueue queue;
  int sleeps = 0;
  for (int launch = 1; launch < 30'000; ++launch) {
    if (launch % every < in_a_row) continue;
    if (launch >= 512) queue.presume_deep();
    sleeps += queue.sleep_in(launch, {}) ? 1 : 0;
  }
  CHECK(sleeps < 40);
}

TEST_CASE("a thread that finds the queue full from its first launch learns to sleep in it") {
  const SimulatedQueue queue{.places = 1022, .launch = 10us, .starts_full = true};
  const auto outcome = queue.run({{150us, 1}}, 5s);
  CHECK(outcome.idle < 0.01);
  CHECK(outcome.mean_sleep > 2ms);
}
