// `run --machine`. A busy host only makes steps longer, so the checks are ceilings on what the links carry.
#include "results/result_file.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

namespace hostpace::test {
namespace {

const std::string copying = "run --kernel 10us --upload 16MiB --wait blocking --time 60ms --repeats 1 ";

TEST_CASE("emulated cards have a described machine's links, and share its uplinks") {
  const Scratch scratch;
  const std::string box = scratch.write("box.toml", R"(cores_per_socket = 4
switch = [{link = "gen3x4"}]
gpu = [{on = "switch", link = "gen3x16", count = 3}])");
  const Outcome outcome = run_hostpace(copying + "--json - --machine " + box);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const CellResult cell = parse_result(outcome.out, "run").cells.at(0);
  CHECK(cell.source == Source::emulated);
  CHECK(cell.config.gpus == 3);
  CHECK(cell[Metric::copy_gbps].value == Approx(copy_gbps({3, 4})).epsilon(0.01));
  // With a link each, they would carry three times as much. The workers' windows differ by a step or so.
  CHECK(cell[Metric::copied_gbps].value < 1.5 * copy_gbps({3, 4}));
}

TEST_CASE("what a described machine's links cannot do is bad input") {
  const auto [arguments, reason] = GENERATE(
      table<std::string, std::string>({{copying + "--machine cloud-vm --gpus 2", "cloud-vm has only 1 GPU"},
                                       {copying + "--machine cloud-vm --driver processes", "--driver threads"},
                                       {copying + "--machine cloud-vm --backend cuda", "--backend emulated"}}));
  const Outcome outcome = run_hostpace(arguments);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has(reason));
}

TEST_CASE("a run is resumed only on the links that it began with") {
  const Scratch scratch;
  const std::string saved = scratch / "run.json";
  REQUIRE(run_hostpace(copying + "--machine cloud-vm --json " + saved).status == 0);
  CHECK_THAT(run_hostpace("run --resume " + saved).err, has("it was run with --machine cloud-vm"));
  CHECK(run_hostpace("run --machine cloud-vm --resume " + saved).status == 0);
}

}  // namespace
}  // namespace hostpace::test
