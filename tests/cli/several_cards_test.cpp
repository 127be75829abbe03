// The CUDA back end with several devices, against the fake driver.
#include "results/result_file.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

using namespace hostpace;
using namespace hostpace::test;

namespace {

// Visible order is not bus order.
const std::vector<std::string> bus_ids{"0000:c1:00.0", "0000:01:00.0", "0000:81:00.0", "0000:41:00.0"};

struct FakeRun : Outcome {
  std::string log;
  [[nodiscard]] Result result() const { return parse_result(out, err); }
};

FakeRun run_on_fake(const std::string& line, Environment settings = {}) {
  const Scratch scratch;
  settings.insert({{"FAKE_CUDA_DEVICES", "0000:C1:00.0,0000:01:00.0,0000:81:00.0,0000:41:00.0"},
                   {"FAKE_CUDA_LOG", scratch / "log"}});
  const Outcome outcome =
      run_hostpace("run --kernel 1ms --time 20ms --repeats 1 --json - " + line, {}, with_fake_cuda(settings));
  return {outcome, scratch.read("log")};
}

}  // namespace

TEST_CASE("four cards get a worker each, and each card's flags are set") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const std::string driver = GENERATE("threads", "processes", "openmp", "single");
  const FakeRun run =
      run_on_fake("--wait blocking,adaptive --depth 2 --graphs off,on --upload 4KiB --driver " + driver);
  CAPTURE(driver, run.err);
  REQUIRE(run.status == 0);
  for (const CellResult& cell : run.result().cells) {
    CHECK(cell.source == Source::measured);
    CHECK(cell.read_back.at("worker_gpus") == bus_ids);
    CHECK(cell.read_back.at("device_flags") ==
          std::vector<std::string>(4, cell.config.wait == WaitMode::blocking ? "blocking" : "auto"));
    CHECK(4 * cell[Metric::gpu_busy].value / cell[Metric::steps_per_s].value == Approx(0.002));
    CHECK_FALSE(cell.has(Metric::gpu_watts));
  }
  for (std::string id : bus_ids) {
    if (id == bus_ids[0]) id = "0000:C1:00.0";
    CHECK_THAT(run.log, has("flags " + id + " 4\n") && has("flags " + id + " 0\n") && !has("launches " + id + " 0\n"));
  }
}

TEST_CASE("an exchange is a ring of copies, peer to peer where the cards allow") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const auto [more, peers] = GENERATE(table<std::string, bool>(
      {{"--driver threads", true}, {"--driver processes", true}, {"--driver single", false}, {"--graphs on", false}}));
  const FakeRun run = run_on_fake("--wait blocking --all-reduce 8MB --exchanges 2 --depth 3 " + more,
                                  peers ? Environment{} : Environment{{"FAKE_CUDA_NO_PEERS", "1"}});
  CAPTURE(more, run.err, run.log);
  REQUIRE(run.status == 0);
  const CellResult cell = run.result().cells.at(0);
  CHECK(cell.read_back.at("exchange_paths") == std::vector<std::string>(4, peers ? "peer" : "host"));
  CHECK_THAT(run.log, has("copy-to-1 0000:C1:00.0 2000000\n") && has("copy-to-2 0000:01:00.0 2000000\n") &&
                          has("copy-to-3 0000:81:00.0 2000000\n") && has("copy-to-0 0000:41:00.0 2000000\n"));
  CHECK((run.log.find("peer-access 0000:41:00.0 0\n") != std::string::npos) == peers);
  // Three kernels, and twice six copies of a quarter, at 10 or 2 GB/s.
  CHECK(4e6 / cell[Metric::steps_per_s].value > (peers ? 5'400 : 15'000));
}

TEST_CASE("on a card, a step waits for its overlapped copies, and a thread that runs ahead keeps to its GPU's pace") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const FakeRun run = run_on_fake(
      "--gpus 1 --wait spin,adaptive --upload 20MB --overlap on --waits 0,2 --depth 20 "
      "--link gen1x2");
  CAPTURE(run.err);
  REQUIRE(run.status == 0);
  for (const CellResult& cell : run.result().cells) {
    CHECK(cell[Metric::gpu_busy].value / cell[Metric::steps_per_s].value == Approx(0.02));
    CHECK(cell[Metric::gpu_busy].value < 0.7);
  }
}

TEST_CASE("more workers than cards share them, except as processes") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const FakeRun run = run_on_fake("--gpus 6 --wait blocking --driver threads,processes");
  CAPTURE(run.err);
  CHECK(run.status == 0);
  const auto cells = run.result().cells;
  CHECK(cells.at(0).source == Source::shared_card);
  CHECK(cells.at(0).read_back.at("worker_gpus").at(5) == bus_ids[1]);
  CHECK(cells.at(1).refused);
  CHECK_THAT(cells.at(1).error, has("time-slice") && has("--backend emulated"));
  CHECK(run_on_fake("--gpus 6 --driver processes").status == 2);
}

TEST_CASE("a card that fails mid-run is named with the call, and cells without it are kept") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const std::string more =
      GENERATE("--wait spin", "--wait adaptive", "--wait blocking --lockstep on", "--wait blocking --driver processes");
  const FakeRun run = run_on_fake("--gpus 2,4 " + more, {{"FAKE_CUDA_FAULT", "2:3"}});
  CHECK(run.status == 1);
  const auto cells = run.result().cells;
  CHECK(cells.at(0).has_figures());
  CHECK_FALSE(cells.at(1).has_figures());
  CHECK_THAT(cells.at(1).error,
             has("cuStreamSynchronize failed on device 2 (Fake GPU, 0000:81:00.0): CUDA_ERROR_LAUNCH_FAILED"));
}

TEST_CASE("a card that ignores its flags, or runs kernels one by one, gives no figure") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  CHECK_THAT(run_on_fake("--wait blocking", {{"FAKE_CUDA_IGNORE_FLAGS", "1"}}).out,
             has("was set to blocking but reads back as auto"));
  CHECK_THAT(run_on_fake("--wait spin --gpus 5", {{"FAKE_CUDA_SERIAL", "1"}}).out, has("do not overlap"));
}

TEST_CASE("a narrower link is imitated on a card, and a faster one is not") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const auto cells = run_on_fake("--gpus 1 --wait blocking --upload 4MB --link gen1x1,gen6x16").result().cells;
  CHECK(cells.at(0)[Metric::step_p50_us].value > 15'000);
  CHECK_THAT(cells.at(1).error, has("cannot imitate gen6x16"));
}

TEST_CASE("on a narrower link, a large pageable upload holds its thread, whose work cannot overlap it") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const auto cells =
      run_on_fake("--gpus 1 --wait spin --upload 4MB --host-memory pageable --link gen1x1 --hidden-work 20ms")
          .result()
          .cells;
  CHECK(cells.at(0)[Metric::step_p50_us].value > 30'000);
}

TEST_CASE("with no card visible the run is emulated, and says why, unless CUDA was asked for") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const Result result = run_on_fake("--wait spin", {{"FAKE_CUDA_DEVICES", ""}}).result();
  CHECK(result.cells.at(0).source == Source::emulated);
  CHECK_THAT(result.machine.details.at("backend"), has("CUDA sees no GPU"));
  CHECK(run_on_fake("--backend cuda", {{"FAKE_CUDA_DEVICES", ""}}).status == 1);
}
