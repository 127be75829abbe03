// advise, try and watch on a job with ranks and loaders. What is asserted holds on a busy machine too.
#include <csignal>
#include <thread>

#include "experiment/file.hpp"
#include "findings/fixes.hpp"
#include "job/observer.hpp"
#include "job/shared_tally.hpp"
#include "job/untraced_time.hpp"
#include "output/answer.hpp"
#include "output/text.hpp"
#include "results/result_file.hpp"
#include "tests/job/fixture.hpp"

namespace hostpace::test {

TEST_CASE("advise sees each rank's steps, kernels and loaders, and saves the step") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const Json answer =
      answer_for("--stop --time-limit 1s --save " + scratch / "step.toml",
                 "ranks=2 lockstep=1 loaders=2 loader_work=2000 loader_sleep=160000 upload=1048576 all_reduce=2097152",
                 {{"FAKE_CUPTI_LOG", scratch / "cupti"}});
  CHECK(answer.at("kind") == "advise");
  CHECK(answer.at("findings").at(0).at("cause") == "storage");
  const Json& job = answer.at("job");
  CHECK(job.at("gpu_busy_from") == "trace");
  REQUIRE(job.at("gpus").size() == 2);
  for (const Json& rank : job.at("ranks")) {
    CHECK(rank.at("loaders") == 2);
    CHECK(rank.at("step").at("launches") == 5);
    CHECK(rank.at("step").at("kernel_us").get<double>() == Approx(4002).epsilon(0.01));
  }
  CHECK(job.at("gpu_busy").get<double>() == Approx(job.at("steps_per_s").get<double>() / 2 * 4002e-6).epsilon(0.01));
  const auto log = words_of(scratch.read("cupti"));
  CHECK(std::ranges::count(log, "subscribed") == 2);

  const Config step = expand(load_experiment(scratch / "step.toml"), {}).at(0).config;
  CHECK(step.gpus == 2);
  CHECK(step.loaders == 2);
  CHECK(step.loader_wait > 50ms);
  CHECK(step.upload == Bytes{1 << 20});
  CHECK(step.all_reduce == Bytes{2 << 20});
  CHECK(Seconds{step.kernel * step.depth}.count() == Approx(4e-3).epsilon(0.01));
  CHECK_THAT(scratch.read("step.toml"), !has("ranks="));
}

namespace {

/// A trainer that the test itself observes.
struct ObservedTrainer {
  explicit ObservedTrainer(const std::string& options) : job{trainer(options), environment()} {
    REQUIRE(observer.await_steps());
  }

  [[nodiscard]] Environment environment() const {
    Environment variables = with_two_cards(preload_environment({preload::off}, tally.path()));
    variables.insert(record.variable());
    return variables;
  }

  SharedTally tally;
  SharedRecord record;
  Running job;
  JobObserver observer{record, job.pid(), [] { return false; }};
};

}  // namespace

TEST_CASE("events time the kernels apart from an evaluation, and an exchange that is queued from another context") {
  SKIP_UNLESS_WRAPPING();
  auto [tally, record, job, observer] = ObservedTrainer{"kernel=2000 all_reduce=50000000 exchanges_from=1"};
  JobWindow usual = observer.window(50ms).value();
  kill(usual.ranks.at(0).counts.process, SIGUSR1);
  CHECK(add_gpu_time(usual, observer).empty());
  const GpuTime& time = usual.ranks.at(0).cards.at("0000:01:00.0");
  CHECK(time.method == BusyMethod::events);
  CHECK(Microseconds{time.kernels}.count() == Approx(8000).epsilon(0.15));
  CHECK(Microseconds{time.exchanges}.count() == Approx(5000).epsilon(0.25));
}

TEST_CASE("a job destroys the events of an observer that has gone") {
  SKIP_UNLESS_WRAPPING();
  ObservedTrainer observed{"layers=100 kernel=10"};
  const CallLog& log = observed.record.logs().begin()->second;
  observed.record.time_work(true);
  observed.observer.await_more_steps(2, 1min);
  REQUIRE_FALSE(log.unread_timings.empty());
  CHECK(eventually([&] {
    observed.record.read();
    observed.record.stop();
    std::this_thread::sleep_for(50ms);
    return log.unread_timings.empty();
  }));
}

TEST_CASE("once a job's steps are known, most of its launches are only counted, and none is lost") {
  SKIP_UNLESS_WRAPPING();
  ObservedTrainer observed{"layers=100 kernel=10"};
  JobObserver& observer = observed.observer;
  SharedRecord& record = observed.record;
  const StepCounts counts = observer.window(50ms).value().ranks.at(0).counts;
  CHECK(counts.launches == counts.steps * 101);
  CHECK(counts.waits == counts.steps);

  const auto named_share = [&] {
    const Duration from = monotonic_now();
    observer.await_more_steps(10, 1min);
    const Events calls = events_since(record.logs().at(counts.process).calls, from);
    const auto is_named = [&](const auto& call) {
      return observer.patterns().at(counts.process).kinds.contains(call.signature);
    };
    return static_cast<double>(std::ranges::count_if(calls, is_named)) / static_cast<double>(calls.size());
  };
  CHECK(named_share() < 0.1);
  record.record_every_call();
  CHECK(named_share() > 0.95);
}

TEST_CASE("a job's command line is in the fixes on a terminal, and in no file") {
  const Document document{.findings = {{"verdict", "Use it.", fix_for(WaitMode::adaptive)}},
                          .command = "env KEY=1 job"};
  CHECK_THAT(document_for_terminal(document), has("adaptive -- env KEY=1 job\n"));
  CHECK_THAT(view_json(document).dump(), !has("KEY"));
}

TEST_CASE("a job with its own profiler keeps it, and polling is seen as waiting") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const Json answer = answer_for("advise --stop --time-limit 10ms", "profiles=1 polls=1 kernel=10000",
                                 {{"FAKE_CUPTI_LOG", scratch / "cupti"}});
  CHECK(scratch.read("cupti") == "subscribed\n");
  CHECK(answer.at("job").at("gpu_busy_from") != "trace");
  CHECK(answer.at("job").at("ranks").at(0).at("waiting") > 0.5);
  CHECK_THAT(answer.at("findings").dump(), has("a profiler of its own") && has("the job polls"));
}

TEST_CASE("try changes the cores, the wait and the link inside one run, and report opens its result") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  std::vector<std::string> job{"sh", "-c", "echo started >> " + scratch / "runs" + "; exec \"$@\"", "sh"};
  std::ranges::copy(trainer("ranks=2 loaders=1 loader_work=1000 upload=8000000"), std::back_inserter(job));
  const Outcome outcome =
      run_hostpace("try --stop --repeats 2 --time 100ms --cores 1 --wait auto,blocking --link native,gen1x1 --json " +
                       scratch / "try.json" + " --save " + scratch / "step.toml" + " --",
                   job, with_two_cards());
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(scratch.read("runs") == "started\n");
  CHECK_THAT(outcome.out, has("imitated link"));
  CHECK_THAT(scratch.read("try.json"), !has("loader_work=1000"));
  CHECK_THAT(scratch.read("step.toml"), has("gpus = 2") && has("upload = "));

  const Result result = load_result(scratch / "try.json");
  REQUIRE(result.cells.size() == 4);
  for (const CellResult& cell : result.cells) {
    CHECK(cell.trials.size() == 2);
    const auto window = words_of(cell.read_back.at("windows_s").at(1));
    const Seconds length{std::stod(window.at(1)) - std::stod(window.at(0))};
    CHECK((length > 99ms && length < 60s));
    CHECK(cell.config.gpus == 2);
    CHECK(cell.read_back.at("worker_cpus") == std::vector(2, cell.read_back.at("cell_cpus").at(0)));
    if (cell.config.link) CHECK(cell[Metric::copied_gbps].value <= 2 * copy_gbps(*cell.config.link) * 1.05);
    if (cell.config.wait == WaitMode::blocking && !cell.config.link) CHECK(cell[Metric::sleeps_per_step].value > 0.2);
  }
  CHECK_THAT(run_hostpace("report " + scratch / "try.json").out, has("imitated link"));
  CHECK_THAT(run_hostpace("run --again " + scratch / "try.json").err, has("real job"));
}

TEST_CASE("after two full trials of each cell, try takes brief ones, and no tail from them") {
  SKIP_UNLESS_WRAPPING();
  const Result result =
      result_from(answer_for("try --stop --cores 1 --wait auto,adaptive", "kernel=100"), "the output");
  for (const CellResult& cell : result.cells) {
    REQUIRE(cell.trials.size() >= 3);
    CHECK(cell.trials.at(1).contains(Metric::step_p99_us));
    CHECK_FALSE(cell.losses.empty());
    // A busy machine may make any trial a full one.
    for (std::size_t trial = 0; trial < cell.trials.size(); ++trial) {
      const auto window = words_of(cell.read_back.at("windows_s").at(trial));
      const Seconds length{std::stod(window.at(1)) - std::stod(window.at(0))};
      CHECK(length > (cell.trials[trial].contains(Metric::step_p99_us) ? 249ms : 99ms));
    }
  }
}

TEST_CASE("batches that loaders fetched during a slow cell do not count in the next") {
  SKIP_UNLESS_WRAPPING();
  const Result result =
      result_from(answer_for("try --stop --repeats 4 --wait auto --link native,gen3x1",
                             "loaders=16 loader_sleep=160000 loader_work=1500 upload=20000000 kernel=200"),
                  "the output");
  // The loaders cannot make over 100 in a second, however idle the machine is.
  CHECK(result.cells.at(0)[Metric::steps_per_s].value < 105);
}

TEST_CASE("try leaves a job no core to itself beside a load thread for each") {
  SKIP_UNLESS_WRAPPING();
  SKIP_UNLESS(affinity_of(0).size() >= 2, "needs two CPUs");
  const Json answer = answer_for("try --stop --repeats 2 --time 20ms --cores 2 --load 2 --wait auto", "");
  const Json& given = answer.at("cells").at(0).at("read_back");
  const CpuSet cell = parse_cpu_list(given.at("cell_cpus").at(0).get<std::string>());
  CHECK(given.at("load_cpus").get<std::multiset<std::string>>() ==
        mapped<std::multiset>(cell, [](int cpu) { return std::to_string(cpu); }));
}

TEST_CASE("advise tries more CPUs on a job that is short of them, and gives it back its own") {
  SKIP_UNLESS_WRAPPING();
  const CpuSet all = affinity_of(0);
  SKIP_UNLESS(all.size() >= 2, "needs two CPUs");
  const std::string cpu = std::to_string(*all.begin());
  const Json answer =
      answer_for("advise --stop --repeats 2 --time 20ms", "loaders=2 loader_work=20000 kernel=1 own_cpu=" + cpu);
  const auto given = [&](const Json& cell) { return cell.at("read_back").at("worker_cpus").at(0); };
  CHECK(given(answer.at("cells").front()) == cpu);
  CHECK(given(answer.at("cells").back()) == cpu_list(all));
}

TEST_CASE("watch finds the ranks under a launcher, with their loaders, and counts none of them as load") {
  SKIP_UNLESS_WRAPPING();
  const Running job{trainer("ranks=2 loaders=2 loader_work=50000 own_cpu=" + std::to_string(*affinity_of(0).begin())),
                    with_two_cards()};
  REQUIRE(eventually([&] { return process_tree({}, job.pid()).size() == 7; }));
  const Json answer = parse_json(run_hostpace(fmt::format("watch {} --time 1s --json -", job.pid())).out, "the output");
  REQUIRE(answer.at("ranks").size() == 2);
  for (const Json& rank : answer.at("ranks")) CHECK(rank.at("loaders").size() == 2);
  CHECK(has_finding(answer, "starved"));
  CHECK(answer.at("others_cores").get<double>() + answer.at("cpu_cores").get<double>() < 1.15);
}

TEST_CASE("a short job is run again for each trial, under that trial's wait") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const auto try_script = [&](const std::string& options, const std::string& script) {
    return run_hostpace("try --repeats 2 --json - " + options + " -- sh -c",
                        {shell_line(trainer("steps=2 kernel=10")) + " > /dev/null; " + script}, with_fake_cuda());
  };
  SECTION("by its time") {
    const Outcome outcome = try_script("--wait adaptive", "echo $HOSTPACE_WAIT >> " + scratch / "order");
    CHECK(outcome.status == 0);
    const auto order = words_of(scratch.read("order"));
    REQUIRE(order.size() == 5);
    CHECK(std::set(order.begin() + 1, order.begin() + 3) == std::set<std::string>{"off", "adaptive"});
    CHECK(parse_result(outcome.out, "the output").cells.at(1).has(Metric::wall_s));
  }
  SECTION("by a figure that it prints") {
    const Outcome outcome =
        try_script("--wait spin,adaptive --figure =([0-9]+)", "[ $HOSTPACE_WAIT = spin ] && echo =30 || echo =10 >&2");
    CHECK(parse_result(outcome.out, "the output").findings.at(0).fix == "hostpace wrap --wait spin -- COMMAND");
    const std::string script =
        shell_line(trainer("steps=2 kernel=10")) + " > /dev/null; [ $HOSTPACE_WAIT = spin ] && echo =30 || echo =10";
    CHECK_THAT(run_hostpace("try --repeats 2 --wait spin --figure =([0-9]+) -- sh -c", {script}, with_fake_cuda()).out,
               has("hostpace wrap --wait spin -- sh -c "));
  }
  SECTION("with each size of pool, on the cores that were asked for") {
    const Outcome outcome = try_script("--wait auto --cores 1 --pool 2,3 --figure =([0-9]+)",
                                       "echo =$OMP_NUM_THREADS$(env -u OMP_NUM_THREADS nproc)");
    const Result result = parse_result(outcome.out, "the output");
    CHECK(result.cells.at(0)[Metric::figure].value == 21);
    CHECK_THAT(result.findings.at(1).fix, has("OMP_NUM_THREADS=3"));
  }
  SECTION("and a run that fails, hangs or prints no figure is never a fast one") {
    const Outcome outcome = try_script("--timeout 3s --figure =([0-9]+)", R"(case $HOSTPACE_WAIT in
      spin) echo =99; echo broken; exit 3;; yield) ;; blocking) echo =99; sleep 100;; *) echo =1;; esac)");
    CHECK(outcome.status == 1);
    const Result result = parse_result(outcome.out, "the output");
    CHECK_THAT(result.cells.at(1).error, has("exited with status 3; its last line was: broken"));
    CHECK_THAT(result.cells.at(2).error, has("no line"));
    CHECK_THAT(result.cells.at(3).error, has("ran for longer than 3s"));
    CHECK(result.cells.at(5)[Metric::figure].value == 1);
  }
}

TEST_CASE("mistakes end it early, and so does a command that never uses CUDA") {
  SKIP_UNLESS_WRAPPING();
  const auto [line, status, message] = GENERATE(table<std::string, int, std::string>({
      {"try -- false", 1, "the command exited with status 1"},
      {"try -- true", 1, "no process of it launched CUDA work"},
      {"-- true", 1, "no process of it launched CUDA work"},
      {"try -- no-such-program", 2, "cannot start no-such-program"},
      {"try --repeats 1 -- true", 2, "--repeats"},
      {"try --cores 1000 -- true", 2, "--cores: only"},
      {"try --wait spin,blokking -- true", 2, "did you mean 'blocking'"},
      {"try --wait sleep-poll -- true", 2, "cannot be given to another program"},
      {"try --lower -- true", 2, "--figure"},
      {"advise --kernel 1ms -- true", 2, "a job brings its own step"},
      {"advise python train.py", 2, "put -- before its command"},
      {"advise --stop", 2, "COMMAND"},
  }));
  const Outcome outcome = run_hostpace(line);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, has(message));
}

TEST_CASE("backward passes are all saved, however few launches each has") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const Outcome outcome = run_hostpace("--stop --time-limit 10ms --save " + scratch / "step.toml" + " --",
                                       trainer("kernel=2000 launch_work=300 backward_passes=6"), with_fake_cuda());
  CAPTURE(outcome.err);
  CHECK_THAT(scratch.read("step.toml"), has("backward_passes = 6"));
}

}  // namespace hostpace::test
