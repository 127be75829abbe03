// The plan command, and its findings.
#include "experiment/file.hpp"
#include "input/files.hpp"
#include "model/what_if.hpp"
#include "results/json.hpp"
#include "results/result_file.hpp"
#include "tests/plan/planned.hpp"

namespace hostpace::test {
namespace {

TEST_CASE("a plan is a result marked predicted, for a box larger than this one") {
  const Result result = planned("--gpus 64 --cores 48 --kernel 200us --load 48");
  REQUIRE(result.cells.size() == 5);
  for (const CellResult& cell : result.cells) {
    CHECK(cell.source == Source::predicted);
    CHECK(cell[Metric::gpu_busy].low < cell[Metric::gpu_busy].value);
    CHECK(cell[Metric::gpu_busy].value < cell[Metric::gpu_busy].high);
  }
  for (const char* assumption : {"tick", "scheduler", "wake-up latency"})
    CHECK(result.machine.details.contains(assumption));
  CHECK_THAT(finding_of(result, "best-wait"), has("use adaptive"));
}

TEST_CASE("spinning needs a core for each GPU, and yielding only enough for the host work") {
  const Config spin{.gpus = 8, .wait = WaitMode::spin, .kernel = 1ms, .host_work = 600us};
  Config yield = spin;
  yield.wait = WaitMode::yield;
  CHECK(fewest_cores({spin}, 0.99) == 8);
  CHECK(fewest_cores({yield}, 0.99) == 4);
}

TEST_CASE("a count of cores that keeps full speed only by luck is not offered, and data loaders need their own") {
  // On 2 cores, six threads take 24 ms for a round of ticks, and so does a step.
  Config config{.gpus = 4, .wait = WaitMode::spin, .kernel = 22500us, .jitter = 0.05, .host_work = 1ms, .load = 8};
  CHECK(fewest_cores({config}, 0.95) > 2);
  config.wait = WaitMode::adaptive;
  CHECK(fewest_cores({config}, 0.95) < 8);
  CHECK(fewest_cores({config}, 0.95, Keeping::gpus_and_load) == 8);
}

TEST_CASE("the narrowest link is the one that adds no more than its share to a step") {
  // The copy takes 0.65 ms on gen4x16, and 5% of the step is 2.7 ms more: gen4x4 adds 1.9 ms, and gen4x2 4.5 ms.
  const Config config{.wait = WaitMode::spin, .kernel = 50ms, .upload = {16 << 20}};
  CHECK(narrowest_links({config}, 0.95) == std::vector<Link>{{2, 16}, {3, 8}, {4, 4}, {5, 2}});
}

TEST_CASE("a plan names what limits the box") {
  const auto [arguments, cause, words] = GENERATE(table<std::string, Cause, std::string>({
      {"--kernel 10ms", Cause::gpu, "the GPU itself"},
      {"--kernel 5us", Cause::waiting, "each wait"},
      {"--kernel 200us --cores 2", Cause::cores, "cores"},
      {"--kernel 200us --host-work 1ms --threads 2 --pin core", Cause::cores, "cores"},
      {"--kernel 2ms --host-work 1ms --threads 2", Cause::gpu, "the GPU itself"},
      {"--kernel 200us --load 4", Cause::neighbours, "other programs"},
      {"--kernel 200us --quota 1", Cause::quota, "quota"},
      {"--kernel 200us --host-work 1ms", Cause::launching, "launches"},
      {"--kernel 5us --depth 300 --launch-work 20us --driver processes", Cause::launching, "launches"},
      {"--kernel 10ms --loaders 2 --loader-work 80ms", Cause::loaders, "loaders"},
      {"--kernel 10ms --loaders 6 --loader-work 50ms --cores 4", Cause::cores, "cores"},
      {"--kernel 10ms --loaders 2 --loader-work 1ms --loader-wait 80ms", Cause::storage, "storage"},
      {"--kernel 1ms --all-reduce 64MiB", Cause::peers, "other GPUs"},
      {"--kernel 1ms --upload 64MiB --machine two-switches", Cause::copies, "the uplink of Switch"},
      {"--kernel 1ms --upload 64MiB --machine workstation-4x16", Cause::copies, "each card's link"},
  }));
  CAPTURE(arguments);
  const Result result = planned("--wait spin " + arguments);
  CHECK(result.findings.front().cause == cause);
  CHECK_THAT(finding_of(result, "limit"), has(words));
  double all = result.cells.front()[Metric::gpu_busy].value;
  for (const auto& [each, loss] : result.cells.front().losses) all += loss;
  CHECK(all == Approx(1));
}

TEST_CASE("a plan says what more would buy, and agrees with the cores that it says are needed") {
  CHECK_THAT(finding_of(planned("--wait spin --gpus 2 --cores 1 --kernel 100us --upload 1kB"), "upgrade"),
             (has("core buys 1.9×") || has("core buys 2.0×")) && has("double the lanes buys nothing"));
  const Result together = planned("--wait spin --gpus 4 --cores 4 --load 4 --kernel 1ms --lockstep on");
  CHECK_THAT(finding_of(together, "fewest-cores"), has("8 cores with spin"));
  CHECK_THAT(finding_of(together, "upgrade"), has("one more core buys nothing, and 4 more buy"));
}

TEST_CASE("the next upgrade is the best for the limit, or else whatever helps") {
  const std::string loading = "--wait spin --gpus 1 --kernel 10ms --loaders 2 --loader-work 80ms";
  const auto [arguments, words] = GENERATE_COPY(table<std::string, std::string>({
      {loading + " --cores 8", "; 4 loaders a GPU would buy 2.0×"},
      {loading + " --cores 3", "; 4 loaders a GPU and 2 more cores would buy 2.0×"},
      {"--wait spin --gpus 1 --kernel 20ms --loaders 2 --loader-work 41ms --cores 8",
       "card and 4 loaders a GPU would buy 28%"},
      {"--wait blocking --gpus 1 --kernel 50us", "--wait spin would buy"},
      {"--wait spin --gpus 1 --kernel 3ms --upload 64MiB", "overlapped copies would buy"},
      {"--wait spin --kernel 200us --host-work 1ms --threads 2 --pin core", "--pin none would buy"},
      {"--wait spin --kernel 50us --host-work 1ms --threads 3 --interlock python --lock-slowdown 2",
       "--pin core would buy"},
  }));
  CAPTURE(arguments);
  CHECK_THAT(finding_of(planned(arguments), "upgrade"), has(words));
}

TEST_CASE("backward passes get a spare core by default, and their slowdown there hides no lack of cores") {
  const std::string job =
      "--wait spin --gpus 4 --driver processes --kernel 10us --depth 400 --launch-work 12us "
      "--backward-passes 8 --lock-slowdown 1.8";
  const Result ample = planned(job);
  CHECK(ample.cells.at(0).config.cores == 8);
  CHECK_THAT(finding_of(ample, "upgrade"), has("--pin core would buy"));
  const Result crowded = planned(job + " --cores 2");
  CHECK_THAT(finding_of(crowded, "fewest-cores"), has("4 cores"));
  CHECK_THAT(finding_of(crowded, "limit"), has("cores"));
}

TEST_CASE("the fewest cores of pinned threads keep the speed with that pinning") {
  Config pinned{.gpus = 4, .wait = WaitMode::spin, .kernel = 50us, .host_work = 1ms};
  pinned.threads = 3;
  pinned.lock_slowdown = 2;
  REQUIRE(pinned.pins_to_cores());
  CHECK(fewest_cores({pinned}, 0.95) == 4);
}

TEST_CASE("a quota with room for no busy thread gets no line that leaves one") {
  const Result result = planned("--wait spin --gpus 4 --cores 8 --kernel 200us --load 2 --quota 4");
  CHECK_THAT(finding_of(result, "least-quota"), has("outside the quota"));
  CHECK(std::ranges::none_of(result.findings,
                             [](const Finding& one) { return one.fix.find("OMP_NUM") != std::string::npos; }));
}

TEST_CASE("under a quota, load keeps its share and a slower card is no faster") {
  const Result result = planned(
      "--wait blocking --gpus 2 --cores 16 --loaders 8 --loader-work 500ms --load 4 --quota 3 "
      "--pin none --kernel 20ms,80ms,160ms,320ms");
  for (const CellResult& cell : result.cells) {
    CHECK(cell[Metric::load_cores].value > 0.5);
    CHECK(cell[Metric::steps_per_s].value <= result.cells.front()[Metric::steps_per_s].value * 1.02);
  }
}

TEST_CASE("a long kernel runs on in a quota's pauses, beside loaders that do little and load that gives way") {
  const auto [arguments, rate] = GENERATE(table<std::string, double>({
      {"--cores 1 --kernel 150ms --loaders 1 --loader-work 2ms --wait spin --quota 0.25", 5},
      {"--cores 2 --pin none --kernel 150ms --loaders 1 --loader-work 2ms --loader-wait 100ms --wait spin --quota 0.25",
       5},
      {"--cores 1 --kernel 60ms --host-work 20ms --wait blocking --load 4 --load-priority nice --quota 0.5", 10},
  }));
  CAPTURE(arguments);
  CHECK(planned("--gpus 1 " + arguments).cells.at(0)[Metric::steps_per_s].value == Approx(rate).epsilon(0.05));
}

TEST_CASE("overlapped copies are not credited with hiding the exchanges") {
  CHECK_THAT(finding_of(planned("llm-serve --gpus 4 --upload 4KiB"), "upgrade"), !has("overlapped"));
}

TEST_CASE("a wait that is predicted to be much faster is advised, however wide the error bars") {
  const Result result = planned("llm-serve --gpus 4 --cores 6 --load 4 --quota 3 --wait auto,adaptive");
  CHECK_THAT(finding_of(result, "verdict"), has("Use the adaptive wait") && has("within the model's error"));
  CHECK_THAT(finding_of(result, "verdict"), has("less CPU time"));
}

TEST_CASE("load takes the free cores first, and a result from before it did keeps its meaning") {
  const Result result = planned("--gpus 2 --cores 16 --load 2 --kernel 1ms --wait auto --pin core,stacked");
  CHECK(result.cells.at(0)[Metric::gpu_busy].value > 0.97);
  CHECK(result.cells.at(1)[Metric::gpu_busy].value == Approx(0.5).epsilon(0.1));

  Json old = parse_json(result_text(result), "old");
  old["cells"][0]["config"].erase("loaders");
  CHECK(result_from(old, "old").cells.at(0).config.pin == Pin::stacked);
  old["cells"][0]["config"].update({{"pin", "none"}, {"load", 16}});
  CHECK(result_from(old, "old").cells.at(0).config.pin == Pin::loose);
}

TEST_CASE("inputs that were once planned wrongly") {
  const std::string folder = shared_folder() / "inputs/";
  SKIP_UNLESS(std::filesystem::exists(folder), "needs ../shared");
  const auto busy = [](const Result& result) { return result.cells.at(0)[Metric::gpu_busy].value; };

  const Result paste = planned("--load 8 --pin none --kernel 1ms --wait auto --machine " + folder + "paste-cores.txt");
  CHECK(paste.cells.at(0).config.cores == 32);
  CHECK(busy(paste) == Approx(0.98).margin(0.01));
  CHECK(busy(planned(folder + "free-core.toml")) == Approx(0.99).margin(0.01));
  CHECK(busy(planned(folder + "deep.toml")) > 0.95);

  const Result crowded = planned(folder + "one-more-core.toml");
  CHECK_THAT(finding_of(crowded, "fewest-cores"), has("9 cores"));
  CHECK_THAT(finding_of(crowded, "upgrade"), has("one more core buys 1.9×") || has("one more core buys 2.0×"));

  const Result throttled = planned(folder + "quota.toml");
  CHECK(throttled.findings.front().cause == Cause::quota);
  CHECK_THAT(finding_of(throttled, "least-quota"), has("a quota of 6") && has("fewer busy threads: 3 in place of 63"));
  CHECK_THAT(finding_of(throttled, "upgrade"), has("of quota"));
  CHECK(finding_of(throttled, "fewest-cores") == "(no such finding)");
}

TEST_CASE("a card scales kernels from the one that a step records, and a CPU scales host work and brings its cores") {
  const Scratch scratch;
  const std::string step =
      "gpus = 1\nwait = 'auto'\ndepth = 400\ncard = 'NVIDIA GeForce RTX 3090'\ncpu = 'EPYC 7402'\n";
  const auto rates = [&](const std::string& more, const std::string& parts) {
    std::vector<double> all;
    const Result result = planned(scratch.write("step.toml", step + more) + parts);
    all.reserve(result.cells.size());
    for (const CellResult& cell : result.cells) all.push_back(cell[Metric::steps_per_s].value);
    return all;
  };
  const auto heavy = rates("kernel = '1ms'", " --card 4090,3090 --cpu 13900k");
  CHECK(heavy[1] == Approx(2.5).epsilon(0.01));
  CHECK(heavy[0] / heavy[1] == Approx(1.7).epsilon(0.25));

  const std::string eager = "kernel = '4us'\nlaunch_work = '40us'\n";
  const auto light = rates(eager, " --card 3090,4090 --cpu 7402,13900k");
  CHECK(light[0] == Approx(rates(eager, "")[0]));
  CHECK(light[1] == Approx(light[0]).epsilon(0.01));
  CHECK(light[2] / light[0] == Approx(2.3).epsilon(0.15));
  CHECK(rates(eager + "cpu_speed = 3000", " --cpu 13900k")[0] ==
        Approx(rates(eager + "cpu_speed = 3000", "")[0]).epsilon(0.01));
  CHECK(planned("--cpu 7950x --kernel 1ms --wait auto").cells.at(0).config.cores == 32);
}

TEST_CASE("a box that is at full speed lacks no cores, as their SMT siblings count") {
  Scenario scenario{{.gpus = 4, .cores = 4, .wait = WaitMode::spin, .kernel = 1ms}, {.cpus = 4, .whole_cores = 2}};
  CHECK(fewest_cores(scenario, 0.95) == 2);
  scenario.config.cores = 2;
  CHECK(fewest_cores(scenario, 0.95) == 4);
}

TEST_CASE("each shipped job has the rate and the busy share that its program had") {
  REQUIRE(shipped_jobs().size() >= 5);
  for (const std::string& job : shipped_jobs()) {
    const std::string text = read_input(shipped_folder("experiments") / (job + ".toml"), {1 << 20});
    double rate = 0;
    double busy = 0;
    CAPTURE(job);
    REQUIRE(std::sscanf(&text.at(text.find("it made")), "it made %lf steps/s with the GPU %lf", &rate, &busy) == 2);
    const CellResult cell = planned(job + " --gpus 1").cells.at(0);
    CHECK(cell[Metric::steps_per_s].value == Approx(rate).epsilon(0.03));
    CHECK(100 * cell[Metric::gpu_busy].value == Approx(busy).margin(3));
  }
}

TEST_CASE("a calibration leaves out spoilt cells, and a poor fit widens the error bars") {
  const Scratch scratch;
  Result run;
  for (int length = 1; length <= 24; ++length) {
    run.cells.push_back(predicted_cell({.wait = WaitMode::spin, .kernel = length * 100us}));
    run.cells.back().source = Source::measured;
  }
  const auto calibrated = [&] {
    return planned("--kernel 1ms --wait spin --calibration " + scratch.write("run.json", result_text(run)));
  };
  const Estimate good = calibrated().cells.at(0)[Metric::steps_per_s];
  for (std::size_t index = 0; index < run.cells.size(); index += 2)
    run.cells[index].estimates[Metric::steps_per_s] = {run.cells[index][Metric::steps_per_s].value / 2};
  const Result poor = calibrated();
  CHECK_THAT(finding_of(poor, "calibration"), has("poor fit"));
  CHECK(poor.cells.at(0)[Metric::steps_per_s].half_width() > 10 * good.half_width());

  for (std::size_t index = 0; index < run.cells.size(); index += 2)
    run.cells[index].estimates[index % 4 == 0 ? Metric::throttled_share : Metric::outside_cores] = {0.5, 0.5, 0.5};
  const Result sifted = calibrated();
  CHECK_THAT(finding_of(sifted, "calibration"), has("12 that were throttled or disturbed") && !has("poor fit"));
  CHECK(sifted.cells.at(0)[Metric::steps_per_s].value == Approx(good.value).epsilon(0.001));
}

TEST_CASE("a calibration shows predicted against measured, and changes the plan") {
  const Scratch scratch;
  Result run;
  for (const int load : {0, 1})
    run.cells.push_back(predicted_cell({.wait = WaitMode::yield, .kernel = 100us, .load = load}, {}, {.tick = 10'000}));
  CHECK_THAT(run_hostpace("plan --calibration " + scratch.write("plan.json", result_text(run))).err,
             has("no cell here was both run"));

  for (CellResult& cell : run.cells) cell.source = Source::measured;
  const std::string option = "--calibration " + scratch.write("run.json", result_text(run));
  CHECK_THAT(run_hostpace("plan " + option).out, has("Predicted against measured") && has("tick 10 ms"));
  CHECK(planned(option + " --gpus 1 --load 1 --kernel 1ms --wait yield").cells.at(0)[Metric::steps_per_s].value ==
        Approx(100).epsilon(0.01));
  CHECK(run_hostpace("plan " + option + " --json " + (scratch / "run.json")).status == 2);
}

TEST_CASE("what cannot be predicted is bad input") {
  for (const char* arguments :
       {"--load-command true", "--machine cloud-vm --cores 5", "--pin far", "--machine nowhere.xml",
        "--load 1 --load-kind memory", "--card 9999", "--cpu z80", "--card 3090,4090 --workload none"}) {
    INFO(arguments);
    CHECK(run_hostpace(std::string{"plan "} + arguments).status == 2);
  }
}

}  // namespace
}  // namespace hostpace::test
