#include "findings/findings.hpp"

#include "findings/cause.hpp"
#include "findings/wait_choice.hpp"
#include "tests/findings/cells.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;
using test::cell_with;
using test::has;

namespace {

Finding found(const std::vector<CellResult>& cells, const std::string& kind) {
  const auto findings = findings_of({.cells = cells});
  const auto match = std::ranges::find(findings, kind, &Finding::kind);
  return match == findings.end() ? Finding{} : *match;
}

}  // namespace

TEST_CASE("the gaps between kernels do not hide a limit on the host") {
  CHECK(main_cause({{Cause::gpu, 0.2}, {Cause::launching, 0.1}}) == Cause::launching);
  CHECK(main_cause({{Cause::gpu, 0.2}, {Cause::launching, 0.01}}) == Cause::gpu);
}

TEST_CASE("the best wait is named with what the others lose, and its line to paste") {
  const Finding finding = found(
      {cell_with({.wait = WaitMode::spin}, 400, 4, 0.001, {{Metric::step_p99_us, 4000}, {Metric::load_work_per_s, 50}}),
       cell_with({.wait = WaitMode::blocking}, 1000, 1, 0.001,
                 {{Metric::step_p99_us, 100}, {Metric::load_work_per_s, 100}})},
      "best-wait");
  CHECK(finding.text == "use blocking; spin loses 60%, p99 40×, uses 3.00 more CPUs, costs the load 50%.");
  CHECK(finding.fix == "hostpace wrap --wait blocking -- COMMAND");
}

TEST_CASE("no winner is picked within noise, and yield is not sold as a saving") {
  const std::vector cells{cell_with({.wait = WaitMode::spin}, 1000, 1, 0.05),
                          cell_with({.wait = WaitMode::yield}, 1080, 0.98, 0.05)};
  CHECK(found(cells, "best-wait").kind.empty());
  CHECK_THAT(found(cells, "no-difference").text, has("no difference"));
}

TEST_CASE("at the same speed the thriftier wait wins, and a slower one is offered for its cores") {
  const CellResult spin = cell_with({.wait = WaitMode::spin}, 1000, 4);
  CHECK_THAT(found({spin, cell_with({.wait = WaitMode::adaptive}, 995, 1)}, "best-wait").text,
             has("use adaptive; spin is no different in speed, uses 3.00 more CPUs"));
  CHECK_THAT(found({spin, cell_with({.wait = WaitMode::blocking}, 900, 1)}, "best-wait").text,
             has("use spin; blocking loses 10%. To free 3.00 CPUs for 10% less throughput, use blocking."));
}

TEST_CASE("the verdict weighs every situation") {
  const Finding verdict =
      found({cell_with({.wait = WaitMode::automatic}, 1000, 1), cell_with({.wait = WaitMode::adaptive}, 980, 0.2),
             cell_with({.wait = WaitMode::automatic, .load = 1}, 245, 1),
             cell_with({.wait = WaitMode::adaptive, .load = 1}, 1000, 0.2)},
            "verdict");
  CHECK_THAT(verdict.text,
             has("Use the adaptive wait. Beside CUDA's default wait it gives 2.0× the throughput on 80% less CPU time, "
                 "averaged over 2 situations. At worst it is 2.0% behind"));
}

TEST_CASE("the kernel lengths at which blocking costs 1% and 5% are interpolated") {
  std::vector<CellResult> cells;
  for (const Duration kernel : {100us, 1000us, 10'000us, 30'000us}) {
    cells.push_back(cell_with({.wait = WaitMode::spin, .kernel = kernel}, 1s / Seconds{kernel}, 1, 0));
    cells.push_back(cell_with({.wait = WaitMode::blocking, .kernel = kernel}, 1s / Seconds{kernel + 100us}, 0.1, 0));
  }
  CHECK_THAT(found(cells, "threshold").text, has("over 1% below about 9.90 ms, and over 5% below about 1.90 ms"));
}

TEST_CASE("an axis's effect is given for each GPU, not for all together") {
  CHECK_THAT(found({cell_with({.gpus = 1}, 100, 1), cell_with({.gpus = 4}, 400, 4)}, "effect").text,
             has("makes no clear difference"));
  CHECK_THAT(found({cell_with({.gpus = 1}, 100, 1), cell_with({.gpus = 4}, 200, 4)}, "effect").text,
             has("from 1 to 4 gives each GPU 50% less throughput"));
}

TEST_CASE("a blocking worker that never slept, and outside CPU use, are reported") {
  CHECK(found({cell_with({.wait = WaitMode::blocking}, 1, 1)}, "never-slept").kind.empty());
  CHECK_FALSE(found({cell_with({.wait = WaitMode::blocking}, 1, 1, 0, {{Metric::sleeps_per_step, 0}})}, "never-slept")
                  .kind.empty());
  CHECK(found({cell_with({}, 1, 1, 0, {{Metric::outside_cores, 0.02}})}, "outside-cpu").kind.empty());
  CHECK_THAT(found({cell_with({}, 1, 1, 0, {{Metric::outside_cores, 0.5}})}, "outside-cpu").text, has("0.50 CPUs"));
}

TEST_CASE("copies on a shared card give no finding about several GPUs") {
  std::vector cells{cell_with({.gpus = 4, .wait = WaitMode::spin, .upload = {1}}, 400, 4),
                    cell_with({.gpus = 4, .wait = WaitMode::yield, .upload = {1}}, 900, 4)};
  for (CellResult& cell : cells) cell.source = Source::shared_card;
  CHECK(found(cells, "best-wait").kind.empty());
  CHECK_THAT(found(cells, "shared-link").text, has("one real link"));
}

TEST_CASE("yield is not offered to free the cores that it only hands to the load") {
  const Finding finding = found({cell_with({.wait = WaitMode::spin, .load = 2}, 1000, 1),
                                 cell_with({.wait = WaitMode::yield, .load = 2}, 900, 0.1)},
                                "best-wait");
  CHECK(finding.text == "use spin; yield loses 10%.");
}

TEST_CASE("noise that could hide a loss is not taken for its absence") {
  std::vector<CellResult> cells;
  for (const Duration kernel : {100us, 1000us, 10'000us}) {
    cells.push_back(cell_with({.wait = WaitMode::spin, .kernel = kernel}, 1000, 1, 0.1));
    cells.push_back(cell_with({.wait = WaitMode::blocking, .kernel = kernel}, 850, 0.1, 0.1));
  }
  CHECK_THAT(found(cells, "threshold").text, has("noise hides") && !has("under"));
  CHECK_THAT(found(cells, "best-wait").text, has("within noise") && !has("no different"));
}

TEST_CASE("lowering the load's priority shows what both sides gain and lose") {
  const Finding finding = found(
      {cell_with({.load = 1}, 500, 0.5, 0.001, {{Metric::load_work_per_s, 100}}),
       cell_with({.load = 1, .load_priority = LoadPriority::nice}, 1000, 1, 0.001, {{Metric::load_work_per_s, 4}})},
      "effect");
  CHECK_THAT(finding.text, has("from normal to nice gives each GPU 2.0× the throughput and the load 96% less"));
  CHECK_THAT(finding.fix, has("nice -n 19"));
}

TEST_CASE("workloads on a shared card give no finding about several GPUs") {
  std::vector cells{cell_with({.gpus = 4, .wait = WaitMode::spin, .work = Work::ntt}, 400, 4),
                    cell_with({.gpus = 4, .wait = WaitMode::yield, .work = Work::ntt}, 900, 4)};
  for (CellResult& cell : cells) cell.source = Source::shared_card;
  CHECK(found(cells, "best-wait").kind.empty());
  CHECK_THAT(found(cells, "shared-work").text, has("competed for that one card"));
}

TEST_CASE("the order of the waits does not change the choice") {
  CHECK(rc::check([] {
    std::vector<Candidate> candidates;
    const auto near = [](double value, double noise) {
      return Estimate{value, value * (1 - noise), value * (1 + noise)};
    };
    for (const WaitTraits& wait : all_waits) {
      if (candidates.size() > 1 && *rc::gen::arbitrary<bool>()) continue;
      candidates.push_back({wait.mode,
                            near(*rc::gen::element(960.0, 985.0, 995.0, 1000.0), *rc::gen::element(0.001, 0.03)),
                            near(*rc::gen::element(0.02, 0.06, 0.1, 0.11, 1.0), *rc::gen::element(0.01, 0.3))});
    }
    const WaitMode chosen = candidates[choose_wait(candidates).best].wait;
    for (Candidate& moved : candidates) {
      std::swap(moved, candidates[*rc::gen::inRange<std::size_t>(0, candidates.size())]);
      RC_ASSERT(candidates[choose_wait(candidates).best].wait == chosen);
    }
  }));
}

TEST_CASE("each cause is named from a cell's figures") {
  const auto cause = [](const Config& config, double steps, double cpu, const Sample& more = {}) {
    return name_of(cause_of(cell_with(config, steps, cpu, 0, more)));
  };
  CHECK(cause({}, 1000, 1, {{Metric::gpu_busy, 0.98}}) == "gpu");
  CHECK(cause({}, 1000, 1) == "waiting");
  CHECK(cause({.wait = WaitMode::blocking}, 1000, 0.1) == "waiting");
  CHECK(cause({.host_work = 450us}, 1000, 1) == "launching");
  CHECK(cause({.depth = 100, .launch_work = 9us}, 1000, 1) == "launching");
  CHECK(cause({.gpus = 4, .cores = 2}, 2000, 2) == "cores");
  CHECK(cause({.gpus = 4, .cores = 2, .wait = WaitMode::yield}, 2000, 2) == "waiting");
  CHECK(cause({.load = 1}, 500, 0.5, {{Metric::load_cores, 0.5}}) == "neighbours");
  CHECK(cause({.quota = 0.5}, 500, 0.5, {{Metric::throttled_share, 1}}) == "quota");
  CHECK(cause({.upload = {5'000'000}}, 1000, 1, {{Metric::copy_gbps, 11}}) == "copies");
  CHECK(cause({.cores = 4, .loaders = 2, .loader_work = 2ms}, 1000, 3) == "loaders");
  CHECK(cause({.cores = 4, .loaders = 2, .loader_wait = 2ms}, 1000, 1) == "storage");
  CHECK(cause({.gpus = 2, .cores = 2, .all_reduce = {1000}}, 1000, 2) == "peers");
}

TEST_CASE("the verdict comes first, with its cause and its source") {
  const auto findings = findings_of({.cells = {cell_with({.gpus = 4, .cores = 2}, 2000, 2)}});
  CHECK(findings.at(0).kind == "verdict");
  CHECK(findings[0].cause == Cause::cores);
  CHECK(findings[0].source == Source::measured);
}

TEST_CASE("six findings lead: the verdict, warnings, and then one of each kind") {
  std::vector<Finding> findings{{"verdict"}, {.kind = "fine print", .weight = Weight::detail}};
  findings.insert(findings.end(), 5, {"effect"});
  findings.insert(findings.end(), {{"a"}, {"b"}, {"c"}, {"d"}, {.kind = "failed", .weight = Weight::warning}});
  std::string kinds;
  for (const Finding& finding : leading_findings(findings)) kinds += finding.kind + " ";
  CHECK(kinds == "verdict effect a b c failed ");
}

TEST_CASE("premises are shown beside the six, however many warnings there are") {
  std::vector<Finding> findings{{"verdict"}, {"a"}, {"b"}, {"c"}};
  for (const char* kind : {"x", "y", "z"}) findings.push_back({.kind = kind, .weight = Weight::warning});
  for (const char* kind : {"p", "q"}) findings.push_back({.kind = kind, .weight = Weight::premise});
  CHECK(joined(mapped(leading_findings(findings), &Finding::kind), " ") == "verdict a b x y z p q");
}

TEST_CASE("a predicted effect of over a tenth counts within its error bars, and a measured one does not") {
  const auto effect = [](double steps, Source source) {
    std::vector cells{cell_with({.pin = Pin::none}, 1000, 1, 0.2), cell_with({.pin = Pin::core}, steps, 1, 0.2)};
    for (CellResult& cell : cells) cell.source = source;
    return found(cells, "effect").text;
  };
  CHECK_THAT(effect(1300, Source::predicted), has("30% more throughput"));
  CHECK_THAT(effect(800, Source::predicted), has("20% less throughput"));
  CHECK_THAT(effect(1080, Source::predicted), has("no clear difference"));
  CHECK_THAT(effect(1300, Source::measured), has("no clear difference"));
}

TEST_CASE("blocking is not said to cost where it is faster, and a prediction asks for no repeats") {
  std::vector<CellResult> faster, vague;
  for (const Duration kernel : {100us, 1000us, 10'000us}) {
    for (const auto& [wait, steps] : {std::pair{WaitMode::spin, 1000}, {WaitMode::blocking, 1100}}) {
      faster.push_back(cell_with({.wait = wait, .kernel = kernel}, steps, 1));
      vague.emplace_back(cell_with({.wait = wait, .kernel = kernel}, steps, 1, 0.2)).source = Source::predicted;
    }
  }
  CHECK_THAT(found(faster, "threshold").text, has("it is faster") && !has("under 1%"));
  for (const Finding& finding : findings_of({.cells = vague})) CHECK_THAT(finding.text, !has("--repeats"));
}
