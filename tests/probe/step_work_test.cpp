// Workloads as the kernels of `hostpace run`.
#include "results/result_file.hpp"
#include "tests/probe/on_cards.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

Result run_with_work(const std::string& line, const test::Environment& environment) {
  const auto outcome = test::run_hostpace(
      "run --cores 1 --load 0 --wait spin --host-work 0 --time 20ms --repeats 1 --json - " + line, {}, environment);
  return parse_result(outcome.out, outcome.err);
}

/// What the card's own clock says that a step's kernels took.
double step_microseconds(const CellResult& cell) {
  INFO(cell.error);
  REQUIRE(cell.has_figures());
  return 1e6 * cell.config.gpus * cell[Metric::gpu_busy].value / cell[Metric::steps_per_s].value;
}

}  // namespace

TEST_CASE("a workload is sized to the kernel's length") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const Result result =
      run_with_work("--gpus 1 --work stream-fp64,ntt --kernel 20us --jitter 0 --depth 3", test::with_host_cards());
  REQUIRE(result.cells.size() == 2);
  for (const CellResult& cell : result.cells) CHECK(step_microseconds(cell) == Approx(60).epsilon(0.02));
}

TEST_CASE("a cell whose workload gives a wrong result has no figures") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const Result result = run_with_work("--gpus 1 --work permutations --kernel 20us",
                                      test::with_host_cards({{"HOST_CARD_BROKEN", "permute"}}));
  CHECK_THAT(result.cells.at(0).error, test::has("the permutations kernel gave a wrong result"));
}

TEST_CASE("a workload is refused where its figure would not be honest") {
  SKIP_UNLESS(HOSTPACE_CUDA, "built without CUDA");
  const auto [line, message] =
      GENERATE(table<std::string, std::string>({{"--backend emulated --kernel 1ms", "an emulated GPU runs no workload"},
                                                {"--kernel 6ms", "at most 5ms"},
                                                {"--kernel 1ms --graphs on --jitter 0.1", "a graph cannot vary"}}));
  const auto outcome = test::run_hostpace("run --gpus 1 --work ntt " + line, {}, test::with_host_cards());
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, test::has(message));
}

TEST_CASE("on a real card, each workload takes about the kernel's length", "[gpu]") {
  SKIP_UNLESS(test::has_real_card(), "no GPU");
  const Result result =
      run_with_work("--gpus 1 --work stream-fp64,ntt,permutations --kernel 1ms --jitter 0 --graphs off,on", {});
  REQUIRE(result.cells.size() == 6);
  for (const CellResult& cell : result.cells) CHECK(step_microseconds(cell) == Approx(1000).epsilon(0.3));
}
