// OpenMP's threads, which work in parallel regions and spin between them.
#include "experiment/file.hpp"
#include "findings/job_needs.hpp"
#include "job/saved_step.hpp"
#include "tests/job/fixture.hpp"
#include "tests/job/scene.hpp"

namespace hostpace::test {

TEST_CASE("a pool that only spins is no loaders, and needs no cores") {
  Scene scene;
  scene.rank(0.4, 0.1);
  scene.threads(15, GENERATE(0.25, 1.0), 0, PoolPart{.caller = 100, .in_regions = 0.001});
  scene.profile.around.uses_openmp = true;
  CHECK_THAT(scene.advice(), !has("loader") && has("cores to spin"));
  CHECK_FALSE(scene.profile.time.ranks.front().loaders.saturated);
  CHECK_FALSE(may_have_pool(scene.profile));
  CHECK(loader_cycle(scene.profile.usual) == 1);
  CHECK(whole_cores(needs_of(scene.profile, {}).cores, 1) == 1);
  CHECK_THAT(saved_step_text(scene.profile, Host{}, "train.py"), !has("loader") && has("cores to spin"));
}

TEST_CASE("a pool's work is saved as that of loaders, up to its CPU time") {
  Scene scene;
  scene.rank(0.4, 0.1);
  const auto [in_regions, work] = GENERATE(table<double, Duration>({{0.1, 80ms}, {0.9, 200ms}}));
  scene.threads(8, 0.25, 0, PoolPart{100, in_regions});
  CHECK_THAT(scene.advice(), !has("loader"));
  const Config step = step_of(scene.profile);
  CHECK(step.loaders == 8);
  CHECK(step.loader_work == work);
  CHECK_THAT(saved_step_text(scene.profile, Host{}, "train.py"), has("slower than predicted on fewer cores"));
  CHECK(spinning_remark(scene.profile).empty() == (in_regions > 0.25));
}

TEST_CASE("a loader's pool adds its work to that loader's, and its threads only if the loader could not do it all") {
  Scene scene;
  scene.rank(0.4, 0.1, 0.5);
  scene.threads(1, 0.3);
  const auto [in_regions, saved_loaders] = GENERATE(table<double, int>({{0.05, 1}, {0.25, 5}}));
  const pid_t caller = GENERATE(100, 101);
  scene.threads(4, 0.9, 0, PoolPart{caller, in_regions});
  scene.cause();
  const Loaders& loaders = scene.profile.time.ranks.front().loaders;
  CHECK(loaders.count == 1);
  CHECK_FALSE(loaders.saturated);
  CHECK(loaders.own_cores == Approx(caller == 101 ? 0.3 + 4 * in_regions : 0.3));
  const Config step = step_of(scene.profile);
  CHECK(step.loaders == saved_loaders);
  CHECK(Seconds{step.loader_work}.count() == Approx(0.03 + 0.4 * in_regions));
}

TEST_CASE("a job that sleeps for a pool which outnumbers its CPUs is short of cores, and is told to cap the pool") {
  Scene scene{2};
  scene.rank(0.2, 0.1, 0.2, 0.1);
  scene.threads(15, 0.12, 0.5, PoolPart{.caller = 100, .in_regions = 0.001});
  scene.profile.around.uses_openmp = true;
  CHECK(scene.cause() == "cores");
  CHECK_THAT(scene.advice(), has("16 busy threads") && has("OMP_NUM_THREADS=2") && !has("loader"));
}

TEST_CASE("a real pool is saved with its work and without its spinning, and computes what it did") {
  SKIP_UNLESS_WRAPPING();
  SKIP_UNLESS(Host{}.allowed().size() >= 2, "libgomp hardly spins on one CPU");
  const Scratch scratch;
  // A job that waits in a full queue has all its launches recorded.
  const auto [options, works] = GENERATE(table<std::string, bool>({
      {"kernel=10000", false},
      {"layers=100 kernel=400 waits_every=1000000", false},
      {"kernel=10000 pool_work=10000", true},
      {"kernel=10000 pool_loop=10000", true},
  }));
  const Outcome outcome = run_hostpace("--stop --time-limit 10ms --save " + scratch / "step.toml" + " --json - --",
                                       trainer("pool=2 " + options), with_fake_cuda({{"OMP_WAIT_POLICY", "active"}}));
  CAPTURE(options, outcome.err, scratch.read("step.toml"));
  REQUIRE(outcome.status == 0);
  CHECK(parse_json(outcome.out, "the output").at("job").at("ranks").at(0).at("loaders") == 0);
  const Config step = expand(load_experiment(scratch / "step.toml"), {}).at(0).config;
  // The spinning is 40 ms a step. A thread that loses its core in an empty region seems to work a little.
  CHECK((step.loader_work > 5ms) == works);
  if (works) CHECK(step.loaders == 1);
}

}  // namespace hostpace::test
