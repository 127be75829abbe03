#include "findings/job_needs.hpp"
#include "job/saved_step.hpp"
#include "tests/job/scene.hpp"
#include "tests/support/check.hpp"

namespace hostpace::test {

TEST_CASE("a GPU that is kept busy has no limit on the host, whatever its thread lacks") {
  Scene scene{1};
  scene.rank(0.99, 0.7, 0.33, 0.67);
  scene.seen.others_by_cpu[0] = 0.67;
  CHECK(scene.cause() == "gpu");
  CHECK_THAT(scene.advice(), has("Nothing on the host limits"));
}

TEST_CASE("a nearly busy GPU is the limit on a fast host and a slow one, and the rest is still shown") {
  Scene scene;
  const double busy = GENERATE(0.87, 0.9, 0.94);
  scene.rank(busy, busy);
  CHECK(scene.cause() == "gpu");
  CHECK_THAT(scene.advice(), has("the limit is the GPU itself") &&
                                 has("of GPU time goes to the thread that launches") && !has("Nothing on the host"));
}

TEST_CASE("a shortage is named even beside a nearly busy GPU, and so is one idle GPU among busy ones") {
  Scene scene;
  SECTION("a loader that sets the pace") {
    scene.rank(0.9, 0.9, 0.9);
    scene.loaders(1, 1, 0);
    CHECK(scene.cause() == "loaders");
  }
  SECTION("one of eight") {
    for (int rank = 0; rank < 7; ++rank) scene.rank(0.99, 0.99);
    scene.rank(0.3, 0.3).counts.steps = 9;
    CHECK(scene.cause() == "launching");
    CHECK_THAT(scene.advice(), has("The idlest, 800, is busy 27%"));
  }
}

TEST_CASE("a thread that works all the time is the limit, and no wait can help it") {
  Scene scene;
  scene.rank(0.1, 0.01).counts.launches = 50'000;
  CHECK(scene.cause() == "launching");
  CHECK_THAT(scene.advice(), has("No wait can help") && has("A CUDA graph would give up to 10"));
  scene.profile.usual.ranks.front().counts.launches = 200;
  CHECK_THAT(scene.advice(), has("Doing that work while the kernels run") && !has("graph"));
}

TEST_CASE("the line to paste is in the job's own language") {
  const auto [maps, line] = GENERATE(table<std::string, std::string>({
      {"/opt/solver /lib/libcuda.so.1", "cudaGraphLaunch"},
      {"/opt/server /lib/libtorch_cuda.so", "cudaGraphLaunch"},
      {"/usr/bin/python3.12 /v/torch/lib/libtorch_python.so /v/cupy/_core/core.so", "torch.compile(model"},
      {"/usr/bin/python3.12 /v/torch/lib/libtorch_python.so /v/jax_plugins/xla_cuda13/xla_cuda_plugin.so", "jax.jit"},
      {"/usr/bin/python3.12 /v/cupy/_core/core.so", "stream.begin_capture()"},
      {"/usr/bin/python3.12 /v/numba/_helperlib.so", "(predicted). \n"},
  }));
  Scene scene;
  scene.rank(0.1, 0.01).counts.launches = 50'000;
  scene.profile.around.language = language_of(maps);
  CHECK_THAT(scene.advice(), has(line));
}

TEST_CASE("a thread that queues is short of CPU time for the reason that its surroundings show") {
  Scene scene{1};
  scene.rank(0.3, 0.5, 0.33, 0.67);
  SECTION("other programs") {
    scene.seen.others_by_cpu[0] = 0.67;
    scene.seen.neighbours = {{7, "ffmpeg", 0.67}};
    scene.profile.around.shares_group[7] = true;
    CHECK(scene.cause() == "neighbours");
    CHECK_THAT(scene.advice(), has("ffmpeg (7)"));
  }
  SECTION("a quota") {
    scene.seen.quota = scene.profile.around.allotment.quota = 0.33;
    scene.seen.throttled_share = 1;
    CHECK(scene.cause() == "quota");
  }
  SECTION("its own threads") {
    scene.loaders(2, 0.33, 0.67);
    CHECK(scene.cause() == "cores");
  }
}

TEST_CASE("a thread that sleeps waits for whatever holds its loaders back") {
  const auto [cpus, ran, queued, cause] = GENERATE(table<int, double, double, std::string>(
      {{16, 1, 0, "loaders"}, {16, 0.7, 0, "loaders"}, {16, 0.2, 0, "storage"}, {2, 0.37, 0.63, "cores"}}));
  Scene scene{cpus};
  scene.rank(0.5, 0.3, 0.5);
  scene.loaders(4, ran, queued);
  CHECK(scene.cause() == cause);
  const Config step = step_of(scene.profile);
  CHECK(step.loaders == 4);
  CHECK(Seconds{step.loader_work}.count() == Approx(0.4 * ran));
  CHECK(Seconds{step.loader_wait}.count() == Approx(0.4 * (1 - ran - queued)).margin(1e-6));
}

TEST_CASE("the brief sleeps in which a job's threads wake one another are not put down to storage") {
  Scene scene;
  Rank& rank = scene.rank(0.9, 0.3, 0.94);
  rank.counts.length = 160ms;
  rank.counts.waited = 48ms;
  rank.cards.begin()->second.kernels = 4ms;
  scene.loaders(2, 0.4, 0);
  CHECK_THAT(scene.advice(), has("storage"));
  rank.counts.threads.insert(99);
  CHECK_THAT(scene.advice(), !has("storage"));
}

TEST_CASE("a job that never waits by name sleeps for its GPU, and only beyond that for its input") {
  const auto [ran, cause] = GENERATE(table<double, std::string>({{0.4, "launching"}, {0.05, "storage"}}));
  Scene scene;
  StepCounts& counts = scene.rank(0.6, 0, ran).counts;
  counts.waits = 0;
  counts.launches = 10;
  CHECK(scene.cause() == cause);
  CHECK_THAT(scene.advice(), has("already sleeps while its GPU works"));
}

TEST_CASE("a job that sleeps while its own threads stage a batch waits for that copy") {
  Scene scene;
  StepCounts& counts = scene.rank(0.6, 0, 0.08).counts;
  counts.waits = 0;
  counts.launches = 10;
  counts.uploaded = counts.overlapped = 2e9;
  ProcessActivity& process = scene.seen.processes.back();
  process.threads.push_back({{.id = 101, .cpu_cores = 0.3}});
  process.cpu_cores += 0.3;
  scene.profile.around.language = Language::jax;
  CHECK(scene.cause() == "copies");
  CHECK_THAT(scene.advice(), has("jax.device_put(next(batches))"));
}

TEST_CASE("ranks that mpirun has bound are told to be set free") {
  Scene scene{1};
  scene.seen.processes.push_back({{.id = 1, .name = "mpirun", .allowed = {0, 1, 2, 3}}});
  scene.rank(0.3, 0.5, 0.33, 0.67);
  scene.loaders(2, 0.33, 0.67);
  CHECK_THAT(scene.advice(), has("mpirun --bind-to none"));
}

TEST_CASE("a job that binds itself is given no taskset to put in front of it") {
  Scene scene{1};
  scene.profile.around.allotment.cpuset = scene.profile.around.allotment.online = parse_cpu_list("0-15");
  scene.rank(0.3, 0.1, 0.5);
  scene.loaders(2, 0.25, 0.75);
  CHECK_THAT(scene.advice(), has("taskset -c 0-"));
  scene.profile.binds_itself = true;
  CHECK_THAT(scene.advice(), has("binds itself to CPUs 0") && !has("taskset -c"));
}

TEST_CASE("the time that NVML counts for copies is not taken for kernels") {
  Scene scene;
  Rank& rank = scene.rank(0, 0.95);
  const auto estimate = [&](double bytes, bool beside) {
    rank.counts.uploaded = bytes;
    rank.counts.overlapped = beside ? bytes : 0;
    rank.cards.begin()->second = gpu_time_estimated(rank.counts, 0.98, 50);
    return scene.cause();
  };
  CHECK(estimate(30e9, false) == "copies");
  CHECK(scene.profile.time.busy == Approx(0.38).margin(0.01));
  CHECK(estimate(30e9, true) == "gpu");
  CHECK(scene.profile.time.busy == Approx(0.98).margin(0.01));
  CHECK(estimate(300e9, false) == "gpu");
  CHECK(estimate(48e9, true) == "copies");
  CHECK_THAT(scene.advice(), has("busy at most 98%") && has("hide its kernels"));
}

TEST_CASE("brief steps lose their time to the waits, and pageable batches to copies") {
  Scene scene;
  Rank& rank = scene.rank(0.6, 0.85);
  SECTION("waits") {
    rank.counts.waits = 50'000;
    CHECK(scene.cause() == "waiting");
  }
  SECTION("copies") {
    rank.counts.uploaded = rank.counts.pageable = 10 * (32 << 20);
    rank.cards.begin()->second.copies = rank.cards.begin()->second.copying = 30ms;
    CHECK(scene.cause() == "copies");
    CHECK_THAT(scene.advice(), has("Pinned memory"));
    CHECK(step_of(scene.profile).upload == Bytes{32 << 20});
    CHECK(step_of(scene.profile).host_memory == HostMemory::pageable);
  }
}

TEST_CASE("pinned copies are no limit to a thread that never waits for them") {
  const auto [waiting, cause] = GENERATE(table<double, std::string>({{0.01, "launching"}, {0.7, "copies"}}));
  Scene scene;
  Rank& rank = scene.rank(0.12, waiting);
  rank.counts.uploaded = rank.counts.overlapped = 1e9;
  rank.cards.begin()->second.copies = rank.cards.begin()->second.copying = 60ms;
  CHECK(scene.cause() == cause);
}

TEST_CASE("a brief copy beside the kernels costs nothing while their launch is still being prepared") {
  const auto [waiting, cause] = GENERATE(table<double, std::string>({{0.89, "gpu"}, {0.99, "copies"}}));
  Scene scene;
  Rank& rank = scene.rank(0.89, waiting);
  rank.counts.uploaded = rank.counts.overlapped = 1e9;
  rank.cards.begin()->second.copies = 8ms;
  rank.cards.begin()->second.copying = 50ms;
  CHECK(scene.cause() == cause);
}

TEST_CASE("a card that idles while its process waits for another card waits for a peer") {
  Scene scene;
  scene.rank(0.99, 0.99).cards["other"] = {.kernels = 30ms};
  CHECK(scene.cause() == "peers");
  CHECK_THAT(scene.advice(), has("one process drives 2 GPUs"));
}

TEST_CASE("a gain from more cores names the loaders that it takes too") {
  Scene scene{4};
  scene.rank(0.25, 0.2, 0.25);
  scene.loaders(8, 0.46, 0.54);
  CHECK_THAT(scene.advice(), has("Enough cores, with 15 loaders in place of 8, would give up to 4.0"));
}

TEST_CASE("ranks that wait in an exchange wait for the slowest, which is named with its own limit") {
  Scene scene;
  scene.rank(0.5, 0.9).cards.begin()->second.exchanges = 48ms;
  scene.rank(0.5, 0.3, 0.5).cards.begin()->second.exchanges = 1ms;
  scene.loaders(2, 1, 0);
  CHECK(scene.cause() == "peers");
  CHECK_THAT(scene.advice(), has("wait for process 200") && has("too few data loaders"));
  CHECK_THAT(scene.advice(), has("Ranks of one speed would give up to 1.9×"));
}

TEST_CASE("a job needs cores for its loaders at full speed, and a trial corrects that") {
  Scene scene{4};
  scene.rank(0.5, 0.3, 0.5);
  scene.loaders(8, 0.4375, 0.5625);
  REQUIRE(scene.cause() == "cores");
  CHECK(whole_cores(needs_of(scene.profile, {}).cores, 1) == 8);
  CHECK(whole_cores(needs_of(scene.profile, {}).cores, 4) == 32);

  Scene ample;
  ample.rank(0.99, 0.6).counts.uploaded = 10 * 30e6;
  ample.loaders(8, 0.7, 0);
  ample.cause();
  std::vector<CellResult> cells;
  for (const auto& [cores, rate] : {std::pair{16, 10.0}, {7, 9.0}, {8, 9.8}})
    cells.emplace_back(CellResult{.config = {.cores = cores}}).add({{Metric::steps_per_s, rate}});
  const JobNeeds needs = needs_of(ample.profile, cells);
  CHECK(whole_cores(needs.cores, 1) == 8);
  CHECK(needs.cores_were_tried);
  CHECK(needs.link == Link{3, 8});
}

TEST_CASE("a spinning wait needs a core, though the waits that were timed beside neighbours used little") {
  const auto cores_for_four = [](double ran, double queued) {
    Scene scene{1};
    scene.rank(0.33, 0.97, ran, queued).counts.waiting_cpu = ran * 0.45;
    scene.seen.others_by_cpu[0] = 1 - ran;
    scene.cause();
    return whole_cores(needs_of(scene.profile, {}).cores, 4);
  };
  CHECK(cores_for_four(0.33, 0.67) == 4);
  CHECK(cores_for_four(0.03, 0.6) <= 2);
}

TEST_CASE("launching threads that sleep may share cores, but not fill them") {
  const auto [ran, cores] = GENERATE(table<double, int>({{0.1, 2}, {0.6, 8}}));
  Scene scene;
  scene.rank(0.99, 0, ran).counts.waits = 0;
  scene.cause();
  CHECK(whole_cores(needs_of(scene.profile, {}).cores, 8) == cores);
}

TEST_CASE("a GPU's time adds up to the whole") {
  CHECK(rc::check([] {
    const auto share = [] { return *rc::gen::inRange(1, 100) / 100.0; };
    Scene scene;
    const double ran = share();
    scene.rank(share(), share(), ran, (1 - ran) * share()).cards.begin()->second.copies = share() * 0.1s;
    scene.loaders(*rc::gen::inRange(0, 4), share(), share());
    const JobTime time = job_time(scene.profile.usual);
    double sum = time.busy;
    for (const auto& [cause, lost] : time.losses) {
      RC_ASSERT(lost >= -1e-9);
      sum += lost;
    }
    RC_ASSERT(std::abs(sum - 1) < 1e-9);
  }));
}

}  // namespace hostpace::test
