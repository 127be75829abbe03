// Each axis, in a real trial on the emulated back end. A busy machine only makes steps longer, so the checks are
// floors on time, counts, and what the system reads back.
#include "experiment/axes.hpp"

#include "runner/preflight.hpp"
#include "system/system_files.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"
#include "tests/support/rights.hpp"

using namespace hostpace;

namespace {

struct Measured : Trial {
  double operator[](Metric metric) const { return sample.at(metric); }
  [[nodiscard]] Microseconds step() const { return Microseconds{sample.at(Metric::step_p50_us)}; }
  /// GPU time in each step, which no delay on the host changes.
  [[nodiscard]] double busy_us() const { return 1e6 * sample.at(Metric::gpu_busy) / sample.at(Metric::steps_per_s); }
};

Config config_of(const std::string& axes) {
  Config config{.wait = WaitMode::spin, .kernel = 100us};
  for (const std::string& word : words_of(axes)) axis_named(split(word, '=')[0]).set(config, split(word, '=')[1]);
  return config;
}

/// `watch` is called many times while the trial runs.
Measured measure_trial(const Config& config, const std::function<void()>& watch = [] {}, Duration window = 60ms) {
  const Host host;
  const auto backend = open_backend(BackendKind::emulated);
  const auto never = [&] {
    watch();
    return false;
  };
  return {*run_trial({host, *backend, never}, config, window, 1)};
}
Measured trial(const std::string& axes) { return measure_trial(config_of(axes)); }

/// The most threads of this process at once whose /proc `file` holds `text`.
long most_threads_with(const std::string& axes, const std::string& file, const std::string& text) {
  long most = 0;
  measure_trial(config_of(axes), [&] {
    const SystemFiles tasks{"/proc/self/task"};
    most = std::max(most, std::ranges::count_if(tasks.list(""), [&](const std::string& id) {
                      return tasks.read(id + "/" + file).find(text) != std::string::npos;
                    }));
  });
  return most;
}

}  // namespace

TEST_CASE("kernel, depth, other-kernel and phase set the GPU's time in a step") {
  CHECK(trial("kernel=300us").busy_us() == Approx(300));
  CHECK(trial("depth=5").busy_us() == Approx(500));
  CHECK(trial("other-kernel=900us phase=3").busy_us() == Approx(500));
  const TimedShape shape = timed_shape(config_of("other-kernel=900us phase=3 depth=2"), 1);
  CHECK(timed_length_ns(shape, 5) == 100'000);
  CHECK(timed_length_ns(shape, 6) == 900'000);
}

TEST_CASE("jitter spreads kernel lengths evenly around their mean") {
  const TimedShape shape = timed_shape(config_of("jitter=0.5"), 1);
  std::vector<double> lengths(10'000);
  for (std::size_t launch = 0; launch < lengths.size(); ++launch)
    lengths[launch] = static_cast<double>(timed_length_ns(shape, launch)) / 1000;
  for (const double share : {0.0, 0.25, 0.5, 1.0})
    CHECK(quantile(lengths, share) == Approx(50 + 100 * share).margin(2));
  CHECK(trial("jitter=0.5").busy_us() != Approx(100).epsilon(1e-9));
}

TEST_CASE("host-work is CPU time, and a window stretches to fit long steps") {
  const Measured measured = measure_trial(config_of("host-work=20ms wait=blocking"), [] {}, 1ms);
  CHECK(measured.step() > 20ms);
  CHECK(measured[Metric::cpu_cores] / measured[Metric::steps_per_s] > 0.01);
}

TEST_CASE("each wait sleeps or not as it should, under the flag that it should") {
  const auto [wait, flag, sleeps] = GENERATE(table<std::string, std::string, bool>({{"auto", "auto", false},
                                                                                    {"spin", "spin", false},
                                                                                    {"yield", "yield", false},
                                                                                    {"blocking", "blocking", true},
                                                                                    {"blocking-event", "auto", true},
                                                                                    {"adaptive", "auto", true},
                                                                                    {"shortest-of-20", "auto", true},
                                                                                    {"sleep-poll", "auto", true}}));
  CAPTURE(wait);
  const Measured measured = trial("kernel=15ms wait=" + wait);
  CHECK((measured[Metric::sleeps_per_step] > 0.5) == sleeps);
  CHECK(measured.read_back.at("device_flags") == std::vector{flag});
  CHECK(measured.step() > 14.9ms);
}

TEST_CASE("yield hands the core to another worker, and spin does not") {
  CHECK(trial("gpus=2 wait=yield")[Metric::preemptions_per_step] > 0.5);
  CHECK(trial("gpus=2 kernel=20us")[Metric::preemptions_per_step] < 0.5);
}

TEST_CASE("gpus, cores and pin decide where workers and load run") {
  const Host host;
  SKIP_UNLESS(host.cpus().size() >= 2, "needs two CPUs");
  const ReadBack pinned = trial("gpus=3 cores=2 load=2").read_back;
  const auto& workers = pinned.at("worker_cpus");
  REQUIRE(workers.size() == 3);
  CHECK(workers[0] != workers[1]);
  CHECK(workers[0] == workers[2]);
  CHECK(pinned.at("load_cpus") == std::vector{workers[0], workers[1]});
  const ReadBack loose = trial("cores=2 pin=none").read_back;
  CHECK(loose.at("worker_cpus") == loose.at("cell_cpus"));
  CHECK(parse_cpu_list(loose.at("cell_cpus")[0]).size() == 2);
  // The worker, and the emulated driver's own thread.
  CHECK(most_threads_with("cores=1", "status", "Cpus_allowed_list:\t" + workers[0] + "\n") >= 2);
}

TEST_CASE("load takes CPU, gets work done, and is not counted as the workers'") {
  const Measured loaded = trial("load=2 wait=blocking kernel=5ms");
  CHECK(loaded[Metric::load_cores] > 3 * loaded[Metric::cpu_cores]);
  CHECK(loaded[Metric::load_work_per_s] > 0);
  CHECK(trial("")[Metric::load_cores] == 0);
}

TEST_CASE("load-priority and load-kind change what the load threads do") {
  // In /proc's stat, priority and nice are neighbours; so are the real-time priority and the policy.
  CHECK(most_threads_with("load=2 load-priority=nice", "stat", " 39 19 ") >= 2);
  CHECK(most_threads_with("load=2 load-priority=idle", "stat", " 0 5 0 0 0 ") >= 2);

  long most_sleeps = 0;
  const auto count_sleeps = [&] {
    const SystemFiles tasks{"/proc/self/task"};
    for (const std::string& id : tasks.list("")) {
      const bool is_load = tasks.read(id + "/stat").find(" 39 19 ") != std::string::npos;
      if (is_load)
        most_sleeps = std::max(most_sleeps, tasks.field(id + "/status", "voluntary_ctxt_switches:").value_or(0));
    }
  };
  measure_trial(config_of("load=1 load-priority=nice load-kind=bursty wait=blocking kernel=5ms"), count_sleeps, 800ms);
  CHECK(most_sleeps >= 6);

  const auto resident_kib = [] { return SystemFiles{}.field("/proc/self/status", "VmRSS:").value(); };
  const auto before = resident_kib();
  trial("load=1 load-kind=memory");
  CHECK(resident_kib() - before > 400'000);
}

TEST_CASE("load-command runs on the cell's cores, is counted, and fails its cell if it fails") {
  const test::Scratch scratch;
  Config config = config_of("wait=blocking kernel=5ms");
  config.load_command = "grep Cpus_allowed_list /proc/self/status >" + (scratch / "cpus") + "; while :; do :; done";
  const Measured measured = measure_trial(config);
  CHECK(measured[Metric::load_cores] > 0);
  CHECK(scratch.read("cpus") == "Cpus_allowed_list:\t" + measured.read_back.at("cell_cpus")[0] + "\n");
  config.load_command = "exit 3";
  CHECK_THROWS_SAYING(measure_trial(config), std::runtime_error, "'exit 3' exited with status 3");
}

TEST_CASE("quota limits the workers' CPU, in threads and in processes") {
  const Host host;
  const auto backend = open_backend(BackendKind::emulated);
  std::vector<CellResult> cells{
      {.config = config_of("quota=0.1")}, {.config = config_of("quota=0.1 driver=processes")}, {}};
  check_cells({host, *backend}, cells);
  SKIP_UNLESS(test::may_limit_cpu(), "needs the right to make a CPU cgroup");
  REQUIRE(cells[0].error.empty());
  for (const CellResult& cell : std::span{cells}.first(2)) {
    const Measured measured = measure_trial(cell.config);
    CHECK(measured[Metric::cpu_cores] < 0.16);
    CHECK(measured[Metric::throttled_share] > 0.3);
    CHECK(measured.read_back.at("quota")[0] == "0.1");
  }
}

TEST_CASE("each driver runs every worker, in its own way") {
  const auto threads_in = [](const std::string& driver) {
    return most_threads_with("gpus=6 wait=blocking driver=" + driver, "stat", ") ");
  };
  const long with_one = threads_in("single");
  CHECK(threads_in("threads") >= with_one + 4);
  CHECK(threads_in("openmp") >= with_one + 4);
  CHECK(threads_in("processes") <= with_one);
  for (const std::string& driver : names_of<DriverKind>) {
    CAPTURE(driver);
    const Measured measured = trial("gpus=3 wait=blocking host-work=1ms driver=" + driver);
    CHECK(measured.busy_us() * 3 == Approx(100));
    CHECK(measured[Metric::cpu_cores] / measured[Metric::steps_per_s] > 0.0005);
  }
}

TEST_CASE("in lockstep every step lasts as long as the slowest worker's") {
  const std::string more = GENERATE("wait=blocking", "wait=adaptive", "wait=blocking driver=processes");
  const Measured measured = measure_trial(config_of("gpus=8 kernel=2ms jitter=1 lockstep=on " + more), [] {}, 150ms);
  // Alone, a worker is busy nearly all the time; the longest of eight averages 16/9 of the mean.
  CHECK(measured[Metric::gpu_busy] < 0.7);
}

TEST_CASE("upload, download and link set the time that copies take") {
  CHECK(trial("upload=50MB").step() > 1.9ms);
  CHECK(trial("download=50MB").step() > 1.9ms);
  const Measured narrow = trial("upload=1MB download=1MB link=gen1x2");
  CHECK(narrow.step() > 4.8ms);
  CHECK(narrow[Metric::copy_gbps] == Approx(0.41).epsilon(0.01));
  CHECK(narrow[Metric::copied_gbps] == Approx(0.002 * narrow[Metric::steps_per_s]));
}

TEST_CASE("pageable copies cost the CPU a pass over the memory") {
  const auto cpu_us = [](const std::string& memory) {
    const Measured measured = trial("upload=64MiB download=64MiB wait=blocking host-memory=" + memory);
    return 1e6 * measured[Metric::cpu_cores] / measured[Metric::steps_per_s];
  };
  CHECK(cpu_us("pageable") > cpu_us("pinned") + 500);
}

TEST_CASE("a graph launches a step's kernels for the price of one") {
  const auto cpu_us = [](const std::string& graphs) {
    const Measured measured = trial("kernel=10us depth=500 wait=blocking graphs=" + graphs);
    return 1e6 * measured[Metric::cpu_cores] / measured[Metric::steps_per_s];
  };
  CHECK(cpu_us("off") > 3 * cpu_us("on"));
}

TEST_CASE("pageable copies take as long as on the CPU that the step was timed on") {
  const std::string copy = GENERATE("upload", "download");
  CHECK(trial(copy + "=2MB host-memory=pageable staging-speed=0.1")[Metric::copy_gbps] < 0.101);
  CHECK(trial(copy + "=20MB host-memory=pageable staging-speed=0.1").step() > 100ms);
}

TEST_CASE("hidden-work is CPU time too") {
  const Measured measured = trial("kernel=10us hidden-work=2ms wait=blocking");
  CHECK(measured[Metric::cpu_cores] / measured[Metric::steps_per_s] > 0.0019);
}

TEST_CASE("a GPU's threads take turns on it, and share its loaders") {
  const Measured measured = trial("kernel=10ms threads=4 thread-wait=20ms loaders=2 loader-wait=1ms wait=blocking");
  CHECK(measured[Metric::steps_per_s] > 1000.0 / 30);
  CHECK(measured[Metric::steps_per_s] < 115);
  CHECK(measured[Metric::gpu_busy] == Approx(measured[Metric::steps_per_s] / 100));
}

TEST_CASE("threads that go in rounds all sleep at once, and leave their card idle") {
  const Measured measured = trial("kernel=5ms threads=3 thread-wait=30ms interlock=rounds wait=blocking");
  // A round takes 45 ms, where each thread by itself would come round in 35.
  CHECK(measured[Metric::steps_per_s] < 3 * 1000.0 / 42);
}

TEST_CASE("a worker sleeps through each backward pass, and all the kernels run") {
  const Measured measured = trial("kernel=100us depth=12 launch-work=200us backward-passes=3");
  CHECK(measured.busy_us() == Approx(1200).epsilon(0.02));
  // The second thread may take the core before the first has gone to sleep.
  CHECK(measured[Metric::sleeps_per_step] + measured[Metric::preemptions_per_step] >= 2.9);
  CHECK(1e6 * measured[Metric::cpu_cores] / measured[Metric::steps_per_s] > 1800);
}

TEST_CASE("launch-work is CPU time before each launch, and a graph is one launch") {
  const auto cpu_us = [](const std::string& graphs) {
    const Measured measured = trial("kernel=10us depth=20 launch-work=500us wait=blocking graphs=" + graphs);
    return 1e6 * measured[Metric::cpu_cores] / measured[Metric::steps_per_s];
  };
  const double eager = cpu_us("off");
  CHECK(eager > 7000);
  CHECK(eager > 5 * cpu_us("on"));
}

TEST_CASE("the launches of a saved step take as long as on its CPU") {
  const Measured measured = trial("kernel=1us depth=100 cpu-speed=34 wait=blocking");
  // That CPU is fifty times as slow as the one on which a launch takes 3.9 us.
  CHECK(measured.step() > 19ms);
}

TEST_CASE("waits cuts a step into parts, and a step may have 100,000 kernels") {
  const Measured parts = trial("kernel=5ms depth=5 waits=4 wait=blocking");
  CHECK(parts.busy_us() == Approx(25'000));
  CHECK(parts[Metric::sleeps_per_step] > 2);
  CHECK(trial("kernel=1us depth=100000 graphs=on wait=blocking").busy_us() == Approx(100'000));
}

TEST_CASE("a step waits for its batch, which loaders prepare side by side, or else the thread itself") {
  const Measured starved = trial("loaders=4 loader-wait=80ms wait=spin");
  CHECK(starved[Metric::steps_per_s] < 70);
  CHECK(starved[Metric::steps_per_s] > 1.5 * trial("loader-wait=80ms")[Metric::steps_per_s]);
  // It sleeps meanwhile, although its wait spins.
  CHECK(starved[Metric::cpu_cores] < 0.2);
  const Measured working = trial("loaders=2 loader-work=10ms wait=blocking driver=processes");
  CHECK(working[Metric::cpu_cores] / working[Metric::steps_per_s] > 0.005);
}

TEST_CASE("overlap hides copies and exchanges behind the kernels, and running ahead hides the host's work") {
  // 41 ms on the link or asleep, beside 40 ms of kernel.
  const std::string more = GENERATE("upload=8MB link=gen1x1", "gpus=2 all-reduce=8MB link=gen1x1", "loader-wait=40ms");
  const std::string step = "kernel=40ms wait=blocking " + more;
  CAPTURE(step);
  CHECK(trial(step)[Metric::gpu_busy] < 0.52);
  CHECK(trial(step + (more.starts_with("loader") ? " waits=0" : " overlap=on"))[Metric::gpu_busy] > 0.6);
}
