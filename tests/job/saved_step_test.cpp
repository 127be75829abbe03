#include "job/saved_step.hpp"

#include "model/planner.hpp"
#include "system/host.hpp"
#include "tests/job/scene.hpp"
#include "tests/support/check.hpp"

namespace hostpace::test {

TEST_CASE("a job that sleeps until the driver calls it back is saved as one that blocks") {
  Scene scene;
  const bool is_called_back = GENERATE(true, false);
  scene.rank(0.9, is_called_back ? 0 : 0.9, is_called_back ? 0.1 : 1).counts.waits = is_called_back ? 0 : 10;
  scene.cause();
  const Config step = step_of(scene.profile);
  CHECK(step.wait == (is_called_back ? WaitMode::blocking : WaitMode::automatic));
  CHECK(step.waits == 1);
}

TEST_CASE("threads that make steps side by side are saved as threads, or as a thread for each card") {
  Scene scene;
  const int cards = GENERATE(1, 4);
  Rank& rank = scene.rank(cards == 1 ? 0.99 : 0.8, 3.6, 4);
  rank.counts.loops = 4;
  rank.counts.threads = {100, 101, 102, 103};
  rank.counts.waiting_cpu = 1;
  rank.cards.begin()->second.kernel_count /= cards;
  for (int card = 1; card < cards; ++card) rank.cards[std::to_string(100 + card)] = rank.cards.begin()->second;
  scene.cause();
  const Config step = step_of(scene.profile);
  CHECK(step.gpus == cards);
  CHECK(step.threads == 4 / cards);
  CHECK(step.depth == 100);
  CHECK(predict(step).steps_per_s == Approx(10).epsilon(0.02));
}

TEST_CASE("waits that stand out are saved with their shares of the kernels") {
  using Numbers = std::vector<double>;
  const auto [lengths, shares] = GENERATE(table<Numbers, Numbers>({
      {{0, 80}, {1}},
      {{42, 38}, {}},
      {{0, 24, 0, 56}, {0.3, 0.7}},
      {{40, 5, 5, 5, 5, 5, 5, 5, 5}, {0.5}},
  }));
  Scene scene;
  StepCounts& counts = scene.rank(0.8, 0.8).counts;
  for (int step = 0; step < counts.steps; ++step)
    append(counts.awaited, mapped(lengths, [](double length) { return Seconds{length / 1000}; }));
  counts.waits = static_cast<double>(counts.awaited.size());
  scene.cause();
  CHECK(step_of(scene.profile).wait_shares == shares);
}

TEST_CASE("a pool whose threads take turns is saved as one") {
  Scene scene;
  scene.rank(0.8, 0.8).counts.loops = 8;
  scene.cause();
  CHECK(step_of(scene.profile).threads == 1);
}

TEST_CASE("Python's threads that sleep for its lock in their steps are saved as threads, with what that costs") {
  Scene scene;
  StepCounts& counts = scene.rank(0.1, 0.02, 1.1).counts;
  counts.loops = 3;
  counts.loops_at_work = 2.7;
  scene.seen.processes.back().threads.front().sleeps_per_s = 10'000;
  scene.profile.around.language = Language::pytorch;
  scene.cause();
  const Config step = step_of(scene.profile);
  CHECK(step.threads == 3);
  // A thousand sleeps account for 30 ms of the 108 in a step.
  CHECK(step.lock_slowdown == Approx(108.0 / 78).epsilon(0.02));
  CHECK(predict(step).steps_per_s == Approx(10).epsilon(0.02));
}

TEST_CASE("a job is saved with a cold slowdown, unless several threads make its steps") {
  Scene scene;
  const int loops = GENERATE(1, 3);
  scene.rank(0.9, 0.8 * loops, loops).counts.loops = loops;
  scene.cause();
  const std::string text = saved_step_text(scene.profile, Host{}, "train.py");
  CHECK((text.find("cold_slowdown") == std::string::npos) == (loops > 1));
}

namespace {

/// Its 100 ms steps are all host work. The launches pass between two threads ten times in each.
Config step_with_second_thread(double first_cores, double second_cores, double sleeps_per_s, int cpus = 16) {
  Scene scene{cpus};
  StepCounts& counts = scene.rank(0.1, 0, first_cores).counts;
  scene.profile.around.language = Language::pytorch;
  counts.launches = 20'000;
  counts.hand_overs = 100;
  counts.threads.insert(101);
  scene.profile.usual.ranks.front().cards.begin()->second.kernel_count = 2000;
  scene.threads(1, second_cores);
  scene.seen.processes.back().threads.front().sleeps_per_s = sleeps_per_s;
  scene.cause();
  return step_of(scene.profile);
}

}  // namespace

TEST_CASE("launches that pass to a second thread and back are saved as backward passes, with what that costs") {
  Config step = step_with_second_thread(0.6, 0.4, 100);
  CHECK(step.backward_passes == 5);
  CHECK(Seconds{step.slowed(step.launch_work) * step.depth}.count() == Approx(0.075).epsilon(0.05));
  CHECK(predict(step).steps_per_s == Approx(10).epsilon(0.01));
  step.cores = 1;
  // Five passes of 0.35 ms, and 14% of the second thread's 40 ms.
  CHECK(1000 / predict(step).steps_per_s == Approx(92.6).epsilon(0.01));

  SECTION("a job that had one core has paid nothing") {
    CHECK(step_with_second_thread(0.6, 0.4, 100, 1).lock_slowdown == 1);
  }
  SECTION("threads that work at once, or do not sleep, take no turns") {
    CHECK(step_with_second_thread(0.9, 0.8, 100).backward_passes == 0);
    CHECK(step_with_second_thread(0.6, 0.4, 0).backward_passes == 0);
  }
}

TEST_CASE("a saved step says when its loaders may be a pool that spins") {
  Scene scene;
  scene.rank(0.4, 0.1, 1);
  scene.threads(8, 0.25);
  scene.profile.around.uses_openmp = GENERATE(true, false);
  scene.cause();
  const std::string text = saved_step_text(scene.profile, Host{}, "train.py");
  CHECK_THAT(text, has("loaders = 8"));
  CHECK((text.find("OMP_NUM_THREADS=1") != std::string::npos) == scene.profile.around.uses_openmp);
}

TEST_CASE("pageable copies are saved with their speed and their CPU time") {
  Scene scene;
  Rank& rank = scene.rank(0.6, 0.85);
  SECTION("the speed of staging is saved, unless it may be the link's") {
    rank.counts.uploaded = rank.counts.pageable = rank.counts.staged_alone = 10 * 60e6;
    rank.counts.staging_alone = 0.1s;
    scene.cause();
    const Link link = GENERATE(Link{4, 16}, Link{3, 8});
    scene.profile.around.cards.begin()->second.link = link;
    CHECK(step_of(scene.profile).staging_speed == (link.lanes == 16 ? 6 : 0));
  }
  SECTION("staging and work together are no more than the CPU time that was used") {
    rank.counts.uploaded = rank.counts.pageable = rank.counts.staged_in_waits = 10 * 900e6;
    rank.counts.waited = 0.75s;
    rank.counts.waiting_cpu = 0.8;
    rank.counts.threads.insert(101);
    scene.cause();
    CHECK(Seconds{step_of(scene.profile).thread_work()}.count() < 0.026);
  }
  SECTION("staging is work, though it is done inside a call that waits") {
    rank.counts.uploaded = rank.counts.pageable = rank.counts.staged_in_waits = 10 * 240e6;
    rank.counts.waited = 0.5s;
    scene.cause();
    const Config step = step_of(scene.profile);
    CHECK(Seconds{step.thread_work()}.count() == Approx(0.05).epsilon(0.03));
  }
}

}  // namespace hostpace::test
