// The steps of real jobs in the model, against what can be worked out by hand.
#include "model/step_fit.hpp"
#include "tests/support/check.hpp"

namespace hostpace::test {
namespace {

Config step_with(const std::string& axes) {
  Config config{.wait = WaitMode::spin, .pin = Pin::none};
  for (const std::string& word : split(axes, ' ')) axis_named(split(word, '=')[0]).set(config, split(word, '=')[1]);
  return config;
}
double step_ms(const Config& config, const Box& box = {}) {
  return 1000 * config.gpus / predict(config, box).steps_per_s;
}
double step_ms(const std::string& axes, const Box& box = {}) { return step_ms(step_with(axes), box); }
Approx near_to(double value) { return Approx(value).epsilon(0.05); }

TEST_CASE("launch work overlaps kernels until it is the longer, and a graph pays it once") {
  CHECK(step_ms("kernel=200us depth=100 launch-work=100us") == near_to(20));
  CHECK(step_ms("kernel=200us depth=100 launch-work=400us") == near_to(40));
  CHECK(step_ms("kernel=200us depth=100 launch-work=400us graphs=on") == near_to(20.4));
  CHECK(step_ms("kernel=2us depth=1000 graphs=on") < 0.8 * step_ms("kernel=2us depth=1000"));
}

TEST_CASE("no wait helps a thread whose own work fills its share of a core, or hurts one whose work is hidden") {
  const std::string wait = GENERATE("spin", "blocking", "adaptive");
  CAPTURE(wait);
  CHECK(step_ms("kernel=5us depth=400 launch-work=22us load=2 wait=" + wait) == near_to(30));
  CHECK(step_ms("kernel=100us depth=800 launch-work=15us load=2 waits=0 wait=" + wait) == near_to(82));
}

TEST_CASE("kernels that a thread launches in a later turn on its core cannot run before it") {
  // Its 8 ms of launching take two turns, so that the last half of the kernels begins 20 ms into the step.
  CHECK(step_ms("kernel=100us depth=200 launch-work=36us load=4") > 29);
}

TEST_CASE("beside load, one long wait gives the others their turns for nothing, and two short ones do not") {
  const std::string step = "kernel=100us depth=100 launch-work=20us waits=2 load=2 ";
  // It launches for 2.4 ms of its turn, is away for 8 ms, and finds its work done.
  CHECK(step_ms(step + "wait-shares=1") < 16);
  CHECK(step_ms(step + "wait-shares=even") > 22);
}

TEST_CASE("a blocked thread gains from the driver's thread on its core, which several GPUs' threads must share") {
  // Measured on an H200: the GPU was 73% busy. Without the driver's thread, the scheduler's rules give under 50%.
  const std::string step = "kernel=144us depth=25 launch-work=10us host-work=360us jitter=0.05 wait=blocking pin=core ";
  CHECK(3.6 / step_ms(step + "load=3") == Approx(0.73).epsilon(0.1));
  const std::string four = step + "gpus=4 cores=4 load=12 driver=";
  CHECK(step_ms(four + "threads") > 1.1 * step_ms(four + "processes"));
}

TEST_CASE("beside load, the adaptive wait's help gets a thread with much work its share") {
  // Measured on an H100: the steps took 1.82 ms, and 2.66 ms when they blocked.
  const std::string step = "kernel=1200us host-work=450us jitter=0.1 pin=core load=2 wait=";
  CHECK(step_ms(step + "adaptive") == Approx(1.82).epsilon(0.1));
  CHECK(step_ms(step + "blocking") > 1.2 * step_ms(step + "adaptive"));
}

TEST_CASE("beside load, a step of many like waits takes as long as that many steps of one") {
  const std::string each = "kernel=10ms load=8 wait=blocking ";
  CHECK(step_ms(each + "depth=200 waits=200 hidden-work=200ms") ==
        Approx(200 * step_ms(each + "hidden-work=1ms")).epsilon(0.15));
}

TEST_CASE("load that roams, with a thread for every core, leaves a worker none to itself") {
  const std::string step = "kernel=10us host-work=2ms pin=loose cores=3 load=";
  CHECK(step_ms(step + "2") == near_to(2));
  CHECK(step_ms(step + "3") == near_to(4));
}

TEST_CASE("threads that go in rounds all wait for whichever has lost its core") {
  const std::string server = "kernel=100us depth=4 launch-work=50us threads=4 cores=4 interlock=";
  CHECK(step_ms(server + "rounds load=4") > 1.05 * step_ms(server + "off load=4"));
  CHECK(step_ms(server + "rounds load=4") > 1.5 * step_ms(server + "rounds"));
}

TEST_CASE("Python's threads gain nothing from more cores than the lock can use, and sleep for none on one") {
  const std::string server = "kernel=100us host-work=2ms threads=4 interlock=python ";
  CHECK(step_ms(server + "cores=4") == near_to(2.1));
  CHECK(step_ms(server + "cores=4 thread-wait=4ms") == near_to(3.1));
  CHECK(step_ms(server + "cores=1 thread-wait=4ms") == near_to(2.1));
}

TEST_CASE("a lock slows its threads' work the more, the more cores with the least load it passes between") {
  const auto cpu_ms = [](const std::string& axes) {
    const Prediction prediction = predict(step_with("kernel=1us host-work=3ms threads=4 lock-slowdown=2 " + axes));
    return 1000 * prediction.cpu_cores / prediction.steps_per_s;
  };
  CHECK(cpu_ms("cores=1") == near_to(3));
  CHECK(cpu_ms("cores=4 pin=core") == near_to(3));
  CHECK(cpu_ms("cores=2") == near_to(5));
  CHECK(cpu_ms("cores=4") == near_to(6));
  CHECK(cpu_ms("cores=3 load=4") == near_to(5));
  CHECK(cpu_ms("cores=4 load=3") == near_to(3.9));
}

TEST_CASE("backward passes slow a thread's work only where they leave cores idle by turns") {
  const auto [axes, factor] = GENERATE(table<std::string, double>({
      {"cores=2", 1.5},
      {"cores=1", 1},
      {"cores=4 load=2", 1.5},
      {"cores=4 load=3", 1},
      {"cores=8 pin=core", 1},
      {"cores=6 gpus=4", 1.25},
      {"cores=3 loaders=2 loader-work=450ms", 1.25},
      {"cores=2 graphs=on", 1},
  }));
  const std::string job = "kernel=1us depth=10 host-work=300ms backward-passes=1 pin=none " + axes;
  CAPTURE(axes);
  CHECK(step_with(job + " lock-slowdown=1.5").thread_work() / 300.0ms == Approx(factor));
}

TEST_CASE("two threads whose turns are about a tick long get more of a shared core than one") {
  const std::string job = "kernel=2us depth=100 launch-work=50us waits=0 wait=spin cores=1 load=2";
  CHECK(predict(step_with(job)).cpu_cores == Approx(0.333).epsilon(0.02));
  // PyTorch steps of this length got 0.39 on an H200 host, and those of 1 ms got 0.34.
  CHECK(predict(step_with(job + " backward-passes=1")).cpu_cores == Approx(0.39).epsilon(0.05));
  CHECK(predict(step_with(job + " backward-passes=6")).cpu_cores == Approx(0.34).epsilon(0.05));
}

TEST_CASE("beside load, a thread that yields loses a tick at each wait, however brief") {
  const std::string job = "kernel=20us depth=20 host-work=600us wait=yield load=1 wait-shares=1 ";
  const double two_waits = step_ms(job + "waits=2");
  CHECK(step_ms(job + "waits=3") > two_waits * 1.3);
  CHECK(step_ms(job + "waits=2 upload=2MiB host-memory=pageable") > two_waits * 0.9);
}

TEST_CASE("a step with backward passes is fitted to its period, even if its threads sleep for some of it") {
  const Duration work = GENERATE(4ms, 5ms);
  const Config fitted =
      fit_step(step_with("kernel=1us depth=200 backward-passes=4 pin=none cores=2"),
               {.period = 5ms, .thread_work = work, .is_interpreted = true, .second_thread_work = 2ms});
  CHECK(fitted.lock_slowdown > 1.3);
  CHECK(step_ms(fitted) == Approx(5).epsilon(0.01));
}

TEST_CASE("work slows for each neighbour that has turns on its core, up to four") {
  const auto [axes, factor] = GENERATE(table<std::string, double>({
      {"cores=1", 1},
      {"cores=4 load=3", 1},
      {"cores=1 load=1", 1.1},
      {"cores=2 load=5 pin=none", 1.2},
      {"cores=1 gpus=4", 1.3},
      {"cores=4 load=1 pin=stacked", 1.1},
      {"cores=2 gpus=2 load=1", 1.05},
      {"cores=1 load=9", 1.4},
      {"cores=1 load=2 load-priority=idle", 1},
  }));
  const std::string job = "kernel=1us host-work=300ms " + axes;
  CAPTURE(axes);
  CHECK(step_ms(job + " cold-slowdown=0.1") / step_ms(job) == Approx(factor).epsilon(0.02));
}

TEST_CASE("a Python server is fitted with all the CPU time that was seen, and its lock's part grows with its sleeps") {
  const auto own_work_ms = [](double sleeps, Duration asleep) {
    const Config fitted =
        fit_step(step_with("kernel=14us depth=20 threads=4 cores=4"),
                 {.period = 2ms, .thread_work = 3ms, .is_interpreted = true, .sleeps = sleeps, .asleep = asleep});
    CHECK(fitted.interlock == Interlock::python);
    CHECK(fitted.depth == 20);
    CHECK(step_ms(fitted) == Approx(2).epsilon(0.02));
    CHECK(predict(fitted).cpu_cores == near_to(1.5));
    return 1000 * Seconds{fitted.thread_work()}.count() / fitted.lock_slowdown;
  };
  const double all = own_work_ms(0, 4ms);
  CHECK(own_work_ms(20, 4ms) == near_to(all - 0.6));
  CHECK(own_work_ms(20, 300us) == near_to(all - 0.3));
  CHECK(own_work_ms(2000, 4ms) == near_to(all - 1.6));
}

TEST_CASE("Python threads that wait for their card together, and yet leave it idle, go in rounds") {
  const auto [period, waiting, interlock] = GENERATE(table<Duration, double, Interlock>({
      {460us, 1.7, Interlock::rounds},
      {460us, 1.3, Interlock::python},
      {460us, 0.2, Interlock::python},
      {365us, 1.7, Interlock::python},
  }));
  const Config fitted = fit_step(step_with("kernel=113us depth=3 threads=4 cores=4 pin=none"),
                                 {.period = period, .thread_work = 300us, .is_interpreted = true, .waiting = waiting});
  CHECK(fitted.interlock == interlock);
  CHECK(step_ms(fitted) == Approx(Seconds{period} / 1ms).epsilon(0.03));
}

TEST_CASE("staging follows the speed that a step records, on a calibrated host too") {
  const Config step = step_with("kernel=1us upload=120MB host-memory=pageable cpu-speed=850");
  HostCosts calibrated;
  calibrated.cpu_speed = 0;
  CHECK(1000 / predict(step, {}, calibrated).steps_per_s == near_to(20));
}

TEST_CASE("the driver's calls and its staging take longer on the slower CPU that a step was timed on") {
  const std::string job = GENERATE("kernel=1us depth=1000", "kernel=1us upload=100MB host-memory=pageable");
  CHECK(step_ms(job, {.timed_cpu_speed = HostCosts{}.cpu_speed / 2}) == near_to(2 * step_ms(job)));
}

TEST_CASE("each wait exposes a round trip, and running ahead hides the host's work") {
  CHECK(step_ms("kernel=10us depth=100 waits=100") > 1.5 * step_ms("kernel=10us depth=100"));
  CHECK(step_ms("kernel=10ms host-work=5ms") == near_to(15));
  CHECK(step_ms("kernel=10ms host-work=5ms waits=0") == near_to(10));
  CHECK(step_ms("kernel=10ms host-work=15ms waits=0") == near_to(15));
}

TEST_CASE("batches come no faster than the loaders' number, their storage and the cores allow") {
  const std::string job = "kernel=10ms wait=blocking loader-work=80ms ";
  CHECK(step_ms(job + "loaders=10 cores=16") == near_to(10));
  CHECK(step_ms(job + "loaders=4 cores=16") == near_to(20));
  CHECK(step_ms(job + "loaders=10 cores=16 loader-wait=220ms") == near_to(30));
  CHECK(step_ms(job + "loaders=0 cores=16") == near_to(90));
  CHECK(step_ms(job + "loaders=6 gpus=4 cores=4") == near_to(80));
  CHECK(step_ms(job + "loaders=8 cores=4 load=8") >= 40);
  CHECK(step_ms(job + "loaders=10 cores=16 quota=2") == Approx(40).epsilon(0.15));
  CHECK(step_ms(job + "loaders=8 cores=4", {.cpus = 4, .whole_cores = 2}) == near_to(80 / 2.5));
}

TEST_CASE("overlapped copies and exchanges cost only what outlasts the kernels") {
  // 258 MB take 10 ms on gen4x16.
  CHECK(step_ms("kernel=20ms upload=258MB") == near_to(30));
  CHECK(step_ms("kernel=20ms upload=258MB overlap=on") == near_to(20));
  CHECK(step_ms("kernel=20ms upload=258MB overlap=on link=gen4x4") == near_to(40));
  CHECK(step_ms("kernel=5ms depth=4 waits=4 upload=258MB overlap=on") == near_to(20));
  CHECK(step_ms("gpus=4 cores=4 kernel=50ms all-reduce=100MB") > 55);
  CHECK(step_ms("gpus=4 cores=4 kernel=50ms all-reduce=100MB overlap=on") == near_to(50));
  CHECK(step_ms("gpus=1 kernel=50ms all-reduce=100MB") == near_to(50));
}

TEST_CASE("many threads that launch in one process hold each other up, and processes do not") {
  const std::string job = "gpus=16 cores=16 kernel=1us depth=200 driver=";
  CHECK(step_ms(job + "threads") > 1.5 * step_ms(job + "processes"));
}

TEST_CASE("the work of a thread that hardly waits goes before its launches") {
  const Config fitted = fit_step(step_with("kernel=3us depth=240 waits=2"), {7600us, 7200us});
  CHECK(fitted.host_work < 100us);
  CHECK(step_ms(fitted) == Approx(7.6).epsilon(0.01));
}

TEST_CASE("a step whose kernels and copies leave no room still keeps its thread's work") {
  const Box box{.routes = {}, .timed_cpu_speed = 1601};
  const Config seen =
      step_with("kernel=21.7us depth=239 upload=18816KiB download=125KiB host-memory=pageable link=gen5x16");
  const Config fitted = fit_step(seen, {6930us, 5800us}, box);
  CAPTURE(fitted.depth, fitted.kernel.count(), fitted.launch_work.count());
  CHECK(fitted.launch_work * fitted.depth > 3300us);
  CHECK(step_ms(fitted, box) == Approx(6.93).epsilon(0.03));
}

TEST_CASE("the error bars cover both cores that the balancer may leave a thread on") {
  const Config config = step_with("kernel=3us depth=240 launch-work=20us cores=2 load=2 pin=loose");
  const Estimate rate = predicted_cell(config)[Metric::steps_per_s];
  const double alone = 1000 / step_ms("kernel=3us depth=240 launch-work=20us");
  CHECK(rate.low < alone / 2);
  CHECK(rate.high > alone * 0.99);
}

TEST_CASE("load that can take every core is dealt over them, and a worker has the least loaded") {
  const std::string job = "kernel=3us depth=240 launch-work=20us pin=none ";
  CHECK(step_ms(job + "cores=4 load=7") == Approx(step_ms(job + "cores=1 load=1")));
}

TEST_CASE("beside load the slowest loader sets the pace, unless all are on one core") {
  const std::string job = "kernel=100us wait=blocking loader-work=100ms pin=none ";
  CHECK(step_ms(job + "loaders=2 cores=1 load=1") == Approx(150).epsilon(0.01));
  CHECK(step_ms(job + "loaders=1 cores=4 load=4") == Approx(200).epsilon(0.01));
  CHECK(step_ms(job + "loaders=8 cores=4") == near_to(25));
  CHECK(step_ms(job + "loaders=5 cores=4 load=4") > 1.2 * 45);
}

TEST_CASE("hidden work costs nothing until it outlasts the kernels, or the core is shared") {
  const std::string job = "kernel=10ms graphs=on wait=blocking ";
  CHECK(step_ms(job + "hidden-work=8ms") == Approx(10).epsilon(0.02));
  CHECK(step_ms(job + "hidden-work=15ms") == Approx(15).epsilon(0.02));
  CHECK(step_ms(job + "hidden-work=8ms load=2") == near_to(24));
}

TEST_CASE("several threads fill a card that one cannot, and get more of a shared core") {
  CHECK(step_ms("kernel=1ms host-work=3ms threads=2 cores=8 pin=none") == Approx(2).epsilon(0.02));
  CHECK(step_ms("kernel=1ms host-work=3ms threads=8 cores=8 pin=none") == Approx(1).epsilon(0.02));
  CHECK(step_ms("kernel=1ms host-work=3ms threads=8 cores=1") >= 3);
  CHECK(step_ms("kernel=300us threads=4 load=2") < 0.6 * step_ms("kernel=300us load=2"));
}

TEST_CASE("a thread that sleeps for its input leaves its turns to the load") {
  CHECK(step_ms("kernel=500us loader-wait=20ms load=1") == Approx(step_ms("kernel=500us loader-wait=20ms")));
}

TEST_CASE("work that is done while a graph runs is kept") {
  const Config fitted = fit_step(step_with("kernel=50us depth=100 graphs=on"), {5300us, 3ms});
  CHECK(Seconds{fitted.thread_work()}.count() == Approx(0.003).epsilon(0.01));
  CHECK(step_ms(fitted) == Approx(5.3).epsilon(0.005));
}

TEST_CASE("the work of the loaders' helpers is kept, and does not slow the loaders") {
  const Config fitted = fit_step(step_with("kernel=50us depth=100 loaders=2 loader-work=110ms cores=16"), {50ms, 4ms});
  CHECK(step_ms(fitted) == Approx(50).epsilon(0.005));
  CHECK(Seconds{fitted.loader_work + fitted.thread_work()}.count() == Approx(0.114).epsilon(0.01));
}

TEST_CASE("a thread that idles beside loaders which are nearly always busy waits for them, and is given no work") {
  const Config fitted =
      fit_step(step_with("kernel=1ms depth=4 loaders=2 loader-work=3ms loader-wait=20ms cores=3"), {12500us, 100us});
  CHECK(step_ms(fitted) == Approx(12.5).epsilon(0.005));
  CHECK(fitted.thread_work() < 100us);
  CHECK(fitted.loader_work == 3ms);
}

TEST_CASE("threads that fill neither their card nor their cores sleep, for each other or for input") {
  const auto [work, for_input] = GENERATE(table<Duration, bool>({{900us, false}, {100us, true}}));
  const Config fitted = fit_step(step_with("kernel=100us depth=3 threads=4 cores=4 pin=none"),
                                 {.period = 1ms, .thread_work = work, .asleep = 2500us});
  CHECK(step_ms(fitted) == Approx(1).epsilon(0.005));
  CHECK((fitted.loader_wait > 0s) == for_input);
  CHECK((fitted.thread_wait > 0s) != for_input);
  CHECK((fitted.interlock == Interlock::off) == for_input);
}

TEST_CASE("a fitted step has the period, the GPU time and the CPU time that were seen") {
  const auto [axes, period, work] = GENERATE(table<std::string, Duration, Duration>({
      {"kernel=3us depth=300", 9ms, 8900us},
      {"kernel=40us depth=175 upload=20MB host-memory=pageable", 12ms, 7ms},
      {"kernel=70us depth=1000 waits=0", 70500us, 20ms},
      {"kernel=70us depth=1000 waits=0", 80ms, 20ms},
      {"kernel=3us depth=300 graphs=on", 1ms, 60us},
      {"kernel=6.09us depth=292 graphs=on", 1800us, 190us},
      {"kernel=50us depth=900 loaders=8 loader-work=200ms cores=16", 50ms, 25ms},
      {"kernel=50us depth=900 loaders=2 loader-work=195ms cores=16", 100ms, 25ms},
  }));
  const Config seen = step_with(axes);
  const Config fitted = fit_step(seen, {period, work});
  CAPTURE(axes, fitted.depth, fitted.host_work, fitted.launch_work);
  CHECK(step_ms(fitted) == Approx(Seconds{period}.count() * 1000).epsilon(0.015));
  CHECK(Seconds{fitted.kernel * fitted.depth} / (seen.kernel * seen.depth) == Approx(1).epsilon(0.001));
  CHECK(fitted.thread_work() <= work * 1.01);
}

}  // namespace
}  // namespace hostpace::test
