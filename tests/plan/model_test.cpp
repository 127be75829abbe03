// Each cause in the model, against what can be worked out by hand.
#include "commands/plan/check.hpp"
#include "commands/plan/plan.hpp"
#include "experiment/file.hpp"
#include "model/calibration.hpp"
#include "results/result_file.hpp"
#include "tests/support/check.hpp"
#include "topology/load.hpp"

namespace hostpace::test {
namespace {

constexpr Bytes big_copy{256 << 20};

Config shape(int gpus, int cores, int load, WaitMode wait) {
  return {.gpus = gpus, .cores = cores, .wait = wait, .kernel = 200us, .jitter = 0.1, .host_work = 20us, .load = load};
}
double busy(const Config& config, const Box& box = {}) { return predict(config, box).gpu_busy; }
Approx about(double value) { return Approx(value).epsilon(0.04); }

TEST_CASE("spinners share a core evenly, and waiters that yield hardly notice each other") {
  const double alone = busy(shape(1, 1, 0, WaitMode::spin));
  CHECK(alone == about(200.0 / 233));
  CHECK(busy(shape(4, 1, 0, WaitMode::spin)) == about(alone / 4));
  CHECK(busy(shape(3, 2, 0, WaitMode::spin)) == about(alone * 2 / 3));
  CHECK(busy(shape(4, 1, 0, WaitMode::yield)) > alone * 0.93);
  CHECK(predict(shape(1, 1, 2, WaitMode::spin)).load_cores == Approx(2.0 / 3));
}

TEST_CASE("a kernel runs on while its spinner has lost the core") {
  Config config = shape(2, 1, 0, WaitMode::spin);
  config.kernel = 5ms;
  CHECK(busy(config) == about(5.0 / 8));
}

TEST_CASE("beside real work, each yield costs a tick, and a low priority restores spinning") {
  CHECK(predict(shape(1, 1, 1, WaitMode::yield)).steps_per_s == about(250));
  CHECK(predict(shape(1, 1, 1, WaitMode::yield), {}, {.tick = 1000}).steps_per_s == about(1000));
  Config niced = shape(1, 1, 1, WaitMode::spin);
  niced.load_priority = LoadPriority::nice;
  CHECK(busy(niced) == about(busy(shape(1, 1, 0, WaitMode::spin))));
}

TEST_CASE("a quota throttles spinners and leaves sleepers alone") {
  Config config = shape(4, 4, 0, WaitMode::spin);
  const double free = busy(config);
  config.quota = 2;
  CHECK(busy(config) == about(free / 2));
  config.wait = WaitMode::blocking;
  CHECK(busy(config) == busy(shape(4, 4, 0, WaitMode::blocking)));
}

TEST_CASE("SMT siblings are slower than whole cores, and auto yields once GPUs outnumber CPUs") {
  Config config = shape(4, 4, 0, WaitMode::spin);
  config.host_work = 10ms;
  CHECK(busy(config, {.cpus = 4, .whole_cores = 2}) == about(busy(config) * 1.25 / 2));
  CHECK(busy(shape(4, 2, 0, WaitMode::automatic), {.cpus = 2}) == busy(shape(4, 2, 0, WaitMode::yield)));
  CHECK(busy(shape(4, 2, 0, WaitMode::automatic), {.cpus = 8}) == busy(shape(4, 2, 0, WaitMode::spin)));
}

TEST_CASE("SMT siblings also slow a GPU's several threads") {
  Config config = shape(1, 4, 0, WaitMode::spin);
  config.pin = Pin::none;
  config.threads = 4;
  config.host_work = 10ms;
  CHECK(busy(config, {.cpus = 4, .whole_cores = 2}) == Approx(busy(config) * 1.25 / 2).epsilon(0.05));
}

TEST_CASE("in lockstep, all go at the pace of the slowest") {
  Config config = shape(2, 2, 1, WaitMode::spin);
  const double slowest = predict(config).slowest_steps_per_s;
  config.lockstep = true;
  const Prediction together = predict(config);
  CHECK(together.slowest_steps_per_s <= slowest);
  CHECK(together.steps_per_s == Approx(2 * together.slowest_steps_per_s));
}

TEST_CASE("an uplink is shared max-min fairly: a narrow card keeps its rate, and the others split the rest") {
  const Box box = box_of(parse_topology(R"(cores_per_socket = 4
switch = [{link = "gen4x8"}]
gpu = [{on = "switch", link = "gen4x1"}, {on = "switch", link = "gen4x16", count = 2}])",
                                        "box.toml"));
  const Prediction copies = predict({.gpus = 3, .cores = 3, .kernel = 1us, .upload = big_copy}, box);
  CHECK(copies.slowest_steps_per_s * big_copy.count / 1e9 == Approx(copy_gbps({4, 1})).epsilon(0.01));
  CHECK(copies.steps_per_s * big_copy.count / 1e9 == Approx(copy_gbps({4, 8})).epsilon(0.01));
}

TEST_CASE("copies from far memory share the link between the sockets") {
  const Box box = box_of(load_topology("server-8gpu"));
  Config config{.gpus = 8, .cores = 8, .kernel = 1us, .upload = big_copy};
  CHECK(predict(config, box).steps_per_s * big_copy.count / 1e9 == about(4 * copy_gbps({4, 16})));
  config.pin = Pin::far;
  CHECK(predict(config, box).steps_per_s * big_copy.count / 1e9 == about(2 * 40));
  CHECK(refusal(config, {}));
}

TEST_CASE("the shipped constants explain a real card's workers under every wait, within their error bars") {
  const Result run = load_result(HOSTPACE_SOURCE_DIR "/bench/plan/runs/practice.json");
  const auto cells = comparable_cells(run.cells, {});
  REQUIRE(cells.size() > 100);
  const auto errors = error_sizes(cells, {}, {});
  CHECK(quantile(errors, 0.5) < 0.03);
  CHECK(quantile(errors, 0.9) < 0.1);
  const auto outside_bars = [](const CellResult* cell) {
    const Estimate bars = predicted_cell(cell->config)[Metric::gpu_busy];
    const double measured = (*cell)[Metric::gpu_busy].value;
    return measured < bars.low || measured > bars.high;
  };
  CHECK(std::ranges::count_if(cells, outside_bars) <= std::ssize(cells) / 20);
}

TEST_CASE("they also explain a real card's steps with launch work, graphs, loaders and many launching threads") {
  const Result run = load_result(HOSTPACE_SOURCE_DIR "/bench/plan/runs/job-shapes.json");
  const auto errors = error_sizes(comparable_cells(run.cells, {}), {}, {});
  REQUIRE(errors.size() > 50);
  CHECK(quantile(errors, 0.5) < 0.03);
  CHECK(quantile(errors, 0.9) < 0.1);
}

TEST_CASE("calibration recovers the constants of another host") {
  HostCosts other{.tick = 1000, .deep_wake = 40};
  other.launch = 20;
  std::vector<CellResult> cells;
  for (const Cell& cell : cells_on(load_experiment("calibrate"), {})) {
    cells.push_back(predicted_cell(cell.config, {}, other));
    cells.back().source = Source::measured;
  }
  const auto usable = comparable_cells(cells, {});
  const HostCosts fitted = calibrate(usable, {});
  CHECK(fitted.tick == other.tick);
  CHECK(fitted.deep_wake == Approx(other.deep_wake).epsilon(0.4));
  for (const CellResult* cell : usable) CHECK(std::abs(error_of(*cell, {}, fitted)) < 0.05);
}

}  // namespace
}  // namespace hostpace::test
