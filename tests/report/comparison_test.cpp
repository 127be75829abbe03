#include <random>

#include "commands/report/changes.hpp"
#include "results/estimate.hpp"
#include "tests/report/samples.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;
using test::has;
using test::result_at;

namespace {

test::Outcome report_on(const std::vector<std::string>& texts, const std::string& options = "") {
  const test::Scratch scratch;
  std::vector<std::string> files;
  files.reserve(texts.size());
  for (const std::string& text : texts) files.push_back(scratch.write("node" + std::to_string(files.size()), text));
  test::Outcome outcome = test::run_hostpace("report " + options, files);
  // Sentences are wrapped wherever the folder's name leaves them.
  for (std::size_t at = 0; (at = outcome.out.find("\n  ")) != std::string::npos && options.empty();)
    outcome.out.replace(at, 3, " ");
  return outcome;
}

test::Outcome report_on(const std::vector<Result>& results, const std::string& options = "") {
  std::vector<std::string> texts;
  std::ranges::transform(results, std::back_inserter(texts), result_text);
  return report_on(texts, options);
}

/// How often, of a hundred, `files` noisy results of 40 cells fail when the last has `slowed` cells at `share` of their
/// speed.
int alarms(std::size_t files, int slowed, double share, double tolerance) {
  std::mt19937 random{1};
  std::normal_distribution<double> trial{1000, 20};
  int raised = 0;
  for (int run = 0; run < 100; ++run) {
    std::vector<review::Readings> all(files);
    for (review::Readings& file : all) {
      for (int cell = 0; cell < 40; ++cell) {
        const double scale = &file == &all.back() && cell < slowed ? share : 1;
        const std::array trials{trial(random) * scale, trial(random) * scale, trial(random) * scale};
        file.all.push_back({.key = std::to_string(cell), .estimate = estimate_mean(trials), .trials = 3});
      }
    }
    raised += review::passes(review::changes_between(all, tolerance), files) ? 0 : 1;
  }
  return raised;
}

}  // namespace

TEST_CASE("the t-test and the cut for many tests give the textbook's values") {
  // Means 2 and 6, each with a variance of 1: t = 4.899 with 4 degrees of freedom.
  CHECK(chance_of_difference(estimate_difference(std::array{1.0, 2.0, 3.0}), 3,
                             estimate_difference(std::array{5.0, 6.0, 7.0}), 3) == Approx(0.00805).epsilon(0.01));
  CHECK(discovery_threshold(std::array{0.9, 0.03, 0.026, 0.001}) == 0.03);
  CHECK(discovery_threshold(std::array{0.9, 0.03}) < 0);
}

TEST_CASE("noise alone seldom fails a comparison, however many cells it has, and a slowdown does") {
  const std::size_t files = GENERATE(2, 8);
  CHECK(alarms(files, 0, 1, 0) <= 6);
  CHECK(alarms(files, 0, 1, 0.05) <= 3);
  CHECK(alarms(files, 10, 0.8, 0.05) >= 95);
  CHECK(alarms(files, 1, 0.5, 0.05) >= 90);
}

TEST_CASE("two results: a slowdown fails, and noise, a gain or a tolerated change passes") {
  const Result before = result_at({1000, 500});
  const auto slower = report_on({before, result_at({1000, 400})});
  CHECK(slower.status == 1);
  CHECK_THAT(slower.out, has("1 figure got worse: kernel 2ms, with 400 steps/s against 500, 20% less. (measured)") &&
                             !has("kernel 1ms"));
  CHECK(report_on({before, result_at({1000, 400})}, "--tolerance 25%").status == 0);

  const auto [after, says] = GENERATE(table<Result, std::string>({{result_at({990, 510}), "Nothing changed"},
                                                                  {result_at({2000, 500}), "1 figure got better"},
                                                                  {result_at({1000, 400}, 0.2), "but within noise"},
                                                                  {result_at({1000, 500, 7}), "had no match"}}));
  const auto outcome = report_on({before, after});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has(says));
}

TEST_CASE("two results: more CPU for the same speed, a lost or unjudged cell, or another source fails") {
  const Result before = result_at({1000, 500});
  Result after = before;
  std::string says;
  SECTION("CPU") {
    after.cells[0] = test::cell_at(after.cells[0].config, 1000, 0.002, 2);
    after.machine.kernel = "Linux 6.9";
    says = "its kernel release is Linux 6.9, not Linux 6.8";
  }
  SECTION("failure") {
    after.cells[1].fail("died");
    says = "1 figure failed, or had no cell in the second result: kernel 2ms";
  }
  SECTION("a missing cell") {
    after.cells.pop_back();
    says = "had no cell in the second result: kernel 2ms";
  }
  SECTION("a cell with one trial") {
    after.cells[1] = {.source = Source::measured, .config = before.cells[1].config};
    after.cells[1].add(before.cells[1].trials[0]);
    says = "had one trial";
  }
  SECTION("a loss of speed, beside a larger change in CPU") {
    after.cells[0] = test::cell_at(after.cells[0].config, 1000, 0.002, 20);
    after.cells[1] = test::cell_at(after.cells[1].config, 250);
    says = "the most: kernel 2ms, with 250 steps/s";
  }
  SECTION("source") {
    after.cells[0].source = Source::emulated;
    says = "(emulated against measured)";
  }
  const auto outcome = report_on({before, after});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has(says));
}

TEST_CASE("two results: a small change that every cell shares is shown, and passes") {
  const auto outcome = report_on({result_at({100, 200, 400}), result_at({97, 194, 388})});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("the geometric mean is 97.0% of before"));
}

TEST_CASE("a comparison's JSON and CSV say the same") {
  const std::vector results{result_at({1000, 500}), result_at({1000, 400})};
  const Json json = Json::parse(report_on(results, "--json -").out);
  CHECK(json["passed"] == false);
  REQUIRE(json["changes"].size() == 1);
  CHECK(json["changes"][0]["verdict"] == "worse");
  CHECK(json["changes"][0]["reading"]["value"].get<double>() == Approx(400));
  CHECK_THAT(report_on(results, "--csv -").out,
             has("kernel 2ms,steps/s,worse,500,") && has("kernel 1ms,steps/s,same,1000,"));
}

TEST_CASE("what cannot be compared is refused, and never passes") {
  Result other_cells = result_at({1000});
  other_cells.cells[0].config.gpus = 2;
  Result one_trial = result_at({1000});
  one_trial.cells[0].estimates[Metric::steps_per_s] = one_trial.cells[0].estimates[Metric::cpu_cores] = {1000};
  const auto [text, says] = GENERATE_COPY(
      table<std::string, std::string>({{result_text(other_cells), "no cell or figure in common"},
                                       {result_text(one_trial), "--repeats 3"},
                                       {json_text(probe_json(test::probe_at(800))), "give files of one kind"}}));
  const auto outcome = report_on({result_text(result_at({1000})), text});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has(says));
}

TEST_CASE("two probes: a lower rate and a longer time are both worse") {
  const auto compared = [](const probe::ProbeResult& after) {
    return report_on({json_text(probe_json(test::probe_at(800))), json_text(probe_json(after))});
  };
  CHECK_THAT(compared(test::probe_at(400)).out, has("got worse: card 0, copy"));
  CHECK_THAT(compared(test::probe_at(800, 6)).out, has("got worse: card 0, launch"));
  CHECK(compared(test::probe_at(800, 2)).status == 0);
}

TEST_CASE("of many results, the odd one is named, with what differs about its machine") {
  std::vector<Result> nodes{result_at({1000, 500}), result_at({1010, 495}), result_at({995, 503}),
                            result_at({1004, 499})};
  CHECK(report_on(nodes).status == 0);
  std::string says;
  SECTION("slow") {
    nodes[2] = result_at({700, 500});
    nodes[2].machine.quota = 2;
    says = "its CPU limit is 2.00, not none";
  }
  SECTION("short of a GPU") {
    for (CellResult& cell : nodes[2].cells) cell.config.gpus = 3;
    says = "2 figures fewer than most have";
  }
  const auto outcome = report_on(nodes);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has("node2 is the odd one out") && has(says));
}

TEST_CASE("nodes that spread widely, or split evenly, have no odd one") {
  const auto speeds =
      GENERATE(std::vector<double>{800, 900, 1000, 1100, 1200}, std::vector<double>{500, 500, 1000, 1000});
  std::vector<Result> nodes;
  std::ranges::transform(speeds, std::back_inserter(nodes), [](double speed) { return result_at({speed}); });
  const auto outcome = report_on(nodes);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("No result stands out") && has(speeds.size() == 5 ? "80.0" : "50.0"));
}

TEST_CASE("two results of try are judged by the printed figure, in its own direction") {
  const auto tried = [](double figure, const char* lower) {
    const auto near = [](double value) {
      return fmt::format(R"({{"value": {}, "low": {}, "high": {}}})", value, value * 0.99, value * 1.01);
    };
    return fmt::format(R"({{"command": ["train"], "cpus": "0", "load": 0, "lower_figure_is_better": {}, "findings": [],
        "waits": [{{"wait": "spin", "runs": 5, "wall_s": {}, "cpu_s": {}, "figure": {}}}]}})",
                       lower, near(2), near(1), near(figure));
  };
  CHECK(report_on(std::vector{tried(1000, "false"), tried(100, "false")}).status == 1);
  CHECK(report_on(std::vector{tried(1000, "true"), tried(100, "true")}).status == 0);
}

TEST_CASE("the same cell is matched whatever its sweep is called") {
  Result renamed = result_at({500});
  renamed.cells[0].sweep = "step";
  CHECK(report_on(std::vector{result_at({1000}), renamed}).status == 1);
}
