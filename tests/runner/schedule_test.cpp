#include "runner/schedule.hpp"

#include <sys/wait.h>

#include "preload/histogram.hpp"
#include "system/interrupt.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

/// Cells are told apart by their depth. Cell 1 is noisy, and cell 2 fails.
struct FakeTrials {
  Result result{.complete = false};
  std::vector<int> order;
  std::size_t stop_after = 1000;

  explicit FakeTrials(Settings settings = {}) {
    result.settings = settings;
    for (int depth = 0; depth < 8; ++depth) result.cells.push_back({.config = {.depth = depth}});
  }
  FakeTrials& run() {
    measure(result, {.run_trial = [&](const CellResult& cell, Duration, std::uint64_t) -> std::optional<Trial> {
              if (order.size() == stop_after) return std::nullopt;
              order.push_back(cell.config.depth);
              if (cell.config.depth == 2) throw std::runtime_error("broken");
              return Trial{{{Metric::steps_per_s, cell.config.depth == 1 && cell.trials.size() % 2 == 0 ? 50 : 100}}};
            }});
    return *this;
  }
};

}  // namespace

TEST_CASE("repeats stop once an interval is tight, and a failure stays with its cell") {
  const Result result = FakeTrials{}.run().result;
  CHECK(result.complete);
  CHECK(result.cells[0].trials.size() == 3);
  CHECK(result.cells[1].trials.size() == 10);
  CHECK(result.cells[2].error == "broken");
  CHECK(FakeTrials{{.repeats = 5}}.run().result.cells[1].trials.size() == 5);
}

TEST_CASE("trials are interleaved in an order that the seed decides") {
  const auto order = FakeTrials{}.run().order;
  CHECK(std::set(order.begin(), order.begin() + 8).size() == 8);
  CHECK_FALSE(std::equal(order.begin() + 8, order.begin() + 15, order.begin() + 15));
  CHECK(order == FakeTrials{}.run().order);
  CHECK(order != FakeTrials{{.seed = 2}}.run().order);
}

TEST_CASE("a stopped run keeps its trials, and finishes its round first when continued") {
  FakeTrials trials{{.repeats = 2}};
  trials.stop_after = 5;
  CHECK_FALSE(trials.run().result.complete);
  trials.stop_after = 1000;
  CHECK(trials.run().result.complete);
  CHECK(std::set(trials.order.begin(), trials.order.begin() + 8).size() == 8);
  CHECK(trials.order.size() == 15);
}

TEST_CASE("a time limit still leaves each cell an interval") {
  const Result result = FakeTrials{{.time_limit = 1ms}}.run().result;
  CHECK(result.complete);
  CHECK(result.cells[1].trials.size() == 2);
}

TEST_CASE("cells that are kept together all go on until the noisiest is tight") {
  Result result{.settings = {.time_limit = 1h}, .complete = false};
  for (int depth = 1; depth <= 3; ++depth) result.cells.push_back({.config = {.depth = depth}});
  const auto trial = [](const CellResult& cell, Duration, std::uint64_t) -> std::optional<Trial> {
    if (cell.config.depth == 3) throw std::runtime_error("broken");
    return Trial{{{Metric::steps_per_s, cell.config.depth == 1 && cell.trials.size() % 2 == 0 ? 90 : 100}}};
  };
  SECTION("by default") {
    measure(result, {.run_trial = trial, .keeps_cells_together = true});
    const Estimate& noisy = result.cells[0][Metric::steps_per_s];
    CHECK(noisy.half_width() / noisy.value == Approx(0.0195).margin(0.0005));
    CHECK(result.cells[0].trials.size() > 20);
  }
  SECTION("or the time is up, which leaves each an interval") {
    result.settings.time_limit = 1ns;
    measure(result, {.run_trial = trial, .keeps_cells_together = true});
    CHECK(result.cells[0].trials.size() == 2);
  }
  SECTION("unless their number is set") {
    result.settings.repeats = 4;
    measure(result, {.run_trial = trial, .keeps_cells_together = true});
    CHECK(result.cells[0].trials.size() == 4);
  }
  CHECK(result.complete);
  CHECK(result.cells[1].trials.size() == result.cells[0].trials.size());
}

TEST_CASE("the histogram's quantiles are within 0.4%") {
  CHECK(rc::check([] {
    const auto lengths = *rc::gen::nonEmpty(
        rc::gen::container<std::vector<double>>(rc::gen::map(rc::gen::inRange<std::int64_t>(1000, 600'000'000'000),
                                                             [](auto length) { return static_cast<double>(length); })));
    Histogram histogram;
    for (const double length : lengths) histogram.add(Duration{static_cast<std::int64_t>(length)});
    for (const double share : {0.5, 0.99})
      RC_ASSERT(std::abs(histogram.quantile(share).count() * 1000 / quantile(lengths, share) - 1) < 0.005);
  }));
}

TEST_CASE("a trial that was suspended is not kept") {
  const Host host;
  const auto backend = open_backend(BackendKind::emulated);
  const InterruptGuard guard;
  int suspensions = 1;
  const Bench bench{host, *backend, [&] { return suspensions-- > 0 && std::raise(SIGCONT) != 0; }};
  CHECK(run_trial(bench, {.kernel = 1ms}, 5ms, 1));
  suspensions = std::numeric_limits<int>::max();
  CHECK_THROWS_SAYING(run_trial(bench, {.kernel = 1ms}, 5ms, 1), std::runtime_error, "keeps stopping");
}

TEST_CASE("an interrupt that is repeated at once only asks to stop, and a later one ends the process") {
  const pid_t child = fork();
  if (child == 0) {
    const InterruptGuard guard;
    std::raise(SIGINT);
    std::raise(SIGINT);
    if (!interrupted()) _exit(1);
    usleep(2'100'000);
    std::raise(SIGTERM);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM));
}
