// `advise` on made-up machines.
#include "commands/advise/evidence.hpp"
#include "commands/advise/survey.hpp"
#include "findings/cause.hpp"
#include "input/error.hpp"
#include "tests/findings/cells.hpp"
#include "tests/support/check.hpp"
#include "tests/support/scratch.hpp"

using namespace hostpace;
using namespace hostpace::test;

namespace {

const Config four_gpus{.gpus = 4, .cores = 16, .kernel = 1ms, .pin = Pin::none};
const std::string first_bus_id = "0000:c1:00.0";

/// A result that is built a cell at a time. The first must be the step with CUDA's default wait.
struct Checkup {
  Surroundings seen{{parse_cpu_list("0-15"), parse_cpu_list("0-31"), parse_cpu_list("0-31")}};
  Config step = four_gpus;
  Result result;

  CellResult& add(std::string_view sweep, const Config& config, double busy, double cpu, Sample more = {},
                  double noise = 0.001) {
    more.insert({{Metric::gpu_busy, busy}, {Metric::sleeps_per_step, cpu < config.gpus * 0.2 ? 1 : 0}});
    result.cells.push_back(cell_with(config, busy * config.gpus / Seconds{config.kernel}.count(), cpu, noise, more));
    result.cells.back().sweep = sweep;
    return result.cells.back();
  }
  Checkup& with(WaitMode wait, double busy, double cpu, const Sample& more = {}, double noise = 0.001) {
    Config config = step;
    config.wait = wait;
    add(survey::step, config, busy, cpu, more, noise);
    return *this;
  }
  /// One card whose slot can do gen4x16.
  Checkup& copying(const std::string& link_under_load, double gbps) {
    seen.cards = {{{.bus_id = first_bus_id}, Link{4, 16}}};
    add(survey::link, {.kernel = 1us, .upload = {8 << 20}}, 0.01, 1,
        {{Metric::copy_gbps, gbps}, {Metric::copied_gbps, gbps}})
        .read_back["links"] = {link_under_load};
    return *this;
  }

  [[nodiscard]] std::vector<Finding> findings() const { return advice_on(result, seen); }
  [[nodiscard]] Finding operator[](const std::string& kind) const {
    const auto all = findings();
    const auto match = std::ranges::find(all, kind, &Finding::kind);
    return match == all.end() ? Finding{} : *match;
  }
  [[nodiscard]] std::vector<std::string> kinds() const {
    std::vector<std::string> all;
    std::ranges::transform(findings(), std::back_inserter(all), &Finding::kind);
    return all;
  }
};

Checkup healthy() { return Checkup{}.with(WaitMode::automatic, 0.98, 4); }

std::set<std::string> sweeps_of(const std::vector<CellResult>& cells) {
  std::set<std::string> sweeps;
  for (const CellResult& cell : cells) sweeps.insert(cell.sweep);
  return sweeps;
}

}  // namespace

TEST_CASE("a healthy machine is told that nothing limits it, and which wait frees its cores") {
  const Checkup checkup = healthy().with(WaitMode::adaptive, 0.975, 0.4).with(WaitMode::blocking, 0.9, 0.2);
  CHECK(checkup.kinds() == std::vector<std::string>{"verdict", "best-wait", "break-even", "cores", "in-source"});
  CHECK_THAT(checkup["verdict"].text, has("Nothing on the host limits the GPUs"));
  CHECK_THAT(checkup["best-wait"].text, has("Use the adaptive wait") &&
                                            has("no clear change in throughput (noise ±0.3%)") &&
                                            has("frees 3.60 of 4.00 CPUs"));
  CHECK_THAT(checkup["best-wait"].fix, has("hostpace wrap --wait adaptive"));
}

TEST_CASE("findings are ranked by the GPU time at stake, and the verdict names the first") {
  Checkup checkup;
  checkup.step.host_work = GENERATE(200us, 1500us);
  const bool work_first = checkup.step.host_work > 1ms;
  const double busy = 0.7 * (1ms / Seconds{1ms + checkup.step.host_work});
  checkup.with(WaitMode::automatic, busy, 2.8, {{Metric::outside_cores, 13}}).with(WaitMode::adaptive, busy + 0.05, 2);
  const auto findings = checkup.findings();
  CHECK_THAT(findings.at(0).text, has(work_first ? "is the step's host work" : "is other programs"));
  CHECK(findings.at(work_first ? 1 : 2).kind == "host-work");
  CHECK(findings.at(work_first ? 2 : 1).kind == "outside-load");
  CHECK(findings.at(3).kind == "best-wait");
  CHECK_THAT(checkup["outside-load"].text, has("30% of GPU time") && has("13.0 of 16 CPUs"));
  checkup.seen.launcher = Launcher::slurm;
  CHECK_THAT(checkup["outside-load"].fix, has("#SBATCH --exclusive") && !has("nice"));
  for (const std::size_t place : {1, 2, 3}) CHECK_FALSE(findings[place].fix.empty());
}

TEST_CASE("outside load that costs nothing is noticed, and not called a limit") {
  const Checkup checkup = Checkup{}.with(WaitMode::automatic, 0.98, 4, {{Metric::outside_cores, 6}});
  CHECK_THAT(checkup["verdict"].text, has("Nothing"));
  CHECK_THAT(checkup["outside-load"].text, has("6.00 of 16 CPUs"));
}

TEST_CASE("another program on the card is not taken for slow launches or a slow link") {
  Checkup checkup = Checkup{}.with(WaitMode::automatic, 0.3, 4).copying("gen4x16", 3);
  CHECK_THAT(checkup["verdict"].text, has("is launching and waiting"));
  checkup.seen.cards.front().others_use = 0.9;
  CHECK_THAT(checkup["verdict"].text, has("is another program on the card"));
  CHECK(checkup.kinds() == std::vector<std::string>{"verdict", "gpu-in-use", "break-even", "cores"});
}

TEST_CASE("what a neighbour would cost comes with the cures that clearly help") {
  Checkup checkup = healthy();
  checkup.add(survey::neighbours, {.kernel = 1ms, .load = 1}, 0.5, 0.5);
  checkup.add(survey::neighbours, {.wait = WaitMode::adaptive, .kernel = 1ms, .load = 1}, 0.5, 0.1);
  checkup.add(survey::neighbours, {.kernel = 1ms, .load = 1, .load_priority = LoadPriority::nice}, 0.97, 1);
  CHECK_THAT(checkup["neighbour"].text, has("a GPU is 50% busy; 97% with that thread at nice 19."));
  CHECK_THAT(checkup["neighbour"].fix, has("nice -n 19"));
}

TEST_CASE("the causes of idle time are never negative, and add up to it") {
  CHECK(rc::check([] {
    const auto share = [] { return *rc::gen::inRange(1, 100) / 100.0; };
    const Config config{.gpus = *rc::gen::inRange(1, 9),
                        .cores = *rc::gen::inRange(1, 9),
                        .host_work = *rc::gen::inRange(0, 900) * 1us,
                        .load = *rc::gen::inRange(0, 3)};
    const double busy = share();
    const IdleTime idle = idle_time_of(cell_with(config, 1000 * busy * config.gpus, share() * config.gpus, 0,
                                                 {{Metric::gpu_busy, busy},
                                                  {Metric::outside_cores, share()},
                                                  {Metric::load_cores, share() * config.load},
                                                  {Metric::throttled_share, share()}}),
                                       share() * 8);
    double sum = busy;
    for (const double part : {idle.host_work, idle.copies, idle.too_few_cores, idle.quota, idle.own_load,
                              idle.outside_load, idle.launches}) {
      RC_ASSERT(part >= 0);
      sum += part;
    }
    RC_ASSERT(sum == Approx(1));
  }));
}

TEST_CASE("blocking that spun is not recommended, and yield is not sold as a saving") {
  const Checkup spun = healthy().with(WaitMode::blocking, 0.999, 3, {{Metric::sleeps_per_step, 0}});
  CHECK(spun["best-wait"].kind.empty());
  CHECK_THAT(spun["never-slept"].text, has("saved little CPU"));

  CHECK_THAT(healthy().with(WaitMode::yield, 0.98, 1)["no-difference"].text, has("none is clearly faster or frees"));
  CHECK_THAT(Checkup{}.with(WaitMode::automatic, 0.5, 2).with(WaitMode::yield, 0.9, 1)["best-wait"].text,
             has("Use the yield wait") && has("frees no CPU"));
}

TEST_CASE("advise picks no winner within noise") {
  const Checkup checkup = Checkup{}.with(WaitMode::automatic, 0.6, 4, {}, 0.1).with(WaitMode::spin, 0.7, 4, {}, 0.1);
  CHECK(checkup["best-wait"].kind.empty());
  CHECK_THAT(checkup["too-noisy"].text, has("in noise of ±25%"));
}

TEST_CASE("a prediction is never shown as a measurement") {
  Checkup checkup = healthy();
  CHECK_THAT(checkup["cores"].text,
             has("needs 1 core with CUDA's default") && has("4 GPUs need 4, or") && has("8 GPUs need 8, or"));
  CHECK(checkup["cores"].fix == "hostpace -- COMMAND");
  CHECK(checkup["cores"].source == Source::predicted);
  CHECK(checkup["break-even"].source == Source::predicted);
  for (const Config& config : length_configs()) {
    const Duration delay = config.wait == WaitMode::blocking ? 100us : 0us;
    checkup.add(survey::lengths, config, config.kernel / Seconds{config.kernel + delay}, delay > 0us ? 0.1 : 1, {}, 0);
  }
  CHECK_THAT(checkup["break-even"].text, has("over 1% below about 9.90 ms"));
  CHECK(checkup["break-even"].source == Source::measured);
  checkup.add(survey::lengths, {.wait = WaitMode::spin, .kernel = 7ms}, 0.6, 0.6);
  CHECK(checkup["break-even"].source == Source::predicted);
}

TEST_CASE("more CPUs are asked for only if the machine has them") {
  Checkup checkup{.step = {.gpus = 4, .cores = 2, .kernel = 1ms}};
  checkup.with(WaitMode::automatic, 0.5, 2).seen = {{{2, 3}, {2, 3, 6, 7, 8}, parse_cpu_list("0-8")}};
  CHECK(checkup["too-few-cores"].fix == "taskset -c 2-3,6-7 COMMAND");
  checkup.seen.online = {2, 3};
  CHECK_THAT(checkup["too-few-cores"].fix, has("hostpace wrap"));
}

TEST_CASE("one thread's host work for every GPU counts as host work") {
  Checkup checkup{.step = {.gpus = 2, .cores = 2, .kernel = 200us, .host_work = 2ms, .driver = DriverKind::single}};
  checkup.with(WaitMode::automatic, 200.0 / 4250, 1);
  CHECK_THAT(checkup["host-work"].text, has("94% of GPU time"));
  CHECK(checkup["launches"].text.empty());
}

TEST_CASE("a quota is counted, and not the visible cores, with the fix for whatever set it") {
  const auto [file, content, fix] = GENERATE(table<std::string, std::string, std::string>({
      {"/.dockerenv", "", "docker update --cpus 4 "},
      {"/proc/self/environ", std::string{"A=1\0KUBERNETES_SERVICE_HOST=x", 29}, "--limits=cpu=4"},
      {"/proc/self/environ", "SLURM_JOB_ID=7", "#SBATCH --cpus-per-task=172"},
      {"/proc/self/environ", "NOT_SLURM_JOB_ID=7", "echo 400000 | sudo tee /sys/fs/cgroup/cpu.max"},
  }));
  const Scratch root;
  root.write(file, content);
  root.write("/proc/self/cgroup", "0::/\n");
  root.write("/proc/self/mountinfo", "1 1 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("/sys/fs/cgroup/cpu.max", "200000 100000\n");
  Checkup checkup{inspect({root.path()}, parse_cpu_list("0-171"), {})};
  checkup.step.cores = 172;
  CHECK(checkup.seen.budget() == 2);

  Checkup within = checkup;
  checkup.with(WaitMode::automatic, 0.48, 2, {{Metric::throttled_share, 1}});
  CHECK_THAT(checkup["verdict"].text, has("is the CPU limit"));
  CHECK_THAT(checkup["quota"].fix, has(fix));
  within.step.gpus = 1;
  CHECK(within.with(WaitMode::automatic, 0.98, 1)["quota"].fix == "OMP_NUM_THREADS=2 COMMAND");
}

TEST_CASE("cards are placed by bus id, whatever their order, and a blank affinity is unknown") {
  const Scratch root;
  for (const auto& [id, cpus, node] : {std::tuple{"0000:01:00.0", "0-15\n", "0\n"},
                                       {"0000:41:00.0", "\n", "-1\n"},
                                       {"0000:c1:00.0", "16-31\n", "1\n"}}) {
    root.write(std::string{"/sys/bus/pci/devices/"} + id + "/local_cpulist", cpus);
    root.write(std::string{"/sys/bus/pci/devices/"} + id + "/numa_node", node);
  }
  root.write("/sys/devices/system/cpu/online", "0-31\n");
  const std::vector<Card> cards{{"", first_bus_id}, {"", "0000:41:00.0"}, {"", "0000:01:00.0"}, {"", "0000:ff:00.0"}};
  Checkup checkup = healthy();
  checkup.seen = inspect({root.path()}, parse_cpu_list("0-15"), cards);
  CHECK_THAT(checkup["remote"].text, has("GPU at " + first_bus_id + " is driven") && has("cannot be measured"));
  CHECK(checkup["remote"].fix == "taskset -c 16-31 COMMAND");

  checkup.seen = inspect({root.path()}, parse_cpu_list("0-23"), cards);
  CHECK(checkup["remote"].kind.empty());
  for (const CellResult& cell : survey_cells({four_gpus}, checkup.seen, 100ms, 17s)) {
    if (cell.sweep == survey::placement) checkup.add(cell.sweep, cell.config, cell.config.pin == Pin::far ? 0.8 : 1, 1);
  }
  CHECK_THAT(checkup["remote"].text, has("20% less throughput"));
  CHECK_THAT(checkup["remote"].fix, has("taskset -c 16-23 COMMAND"));
}

TEST_CASE("a link is judged under load, and by its copies as well as its label") {
  const auto link_kinds = [](const Checkup& checkup) {
    auto kinds = checkup.kinds();
    std::erase_if(kinds, [](const std::string& kind) { return !kind.ends_with("-link"); });
    return kinds;
  };
  using Kinds = std::vector<std::string>;
  CHECK(link_kinds(healthy().copying("gen4x16", 25)).empty());
  // Read as it idled, or labelled by a hypervisor: the copies are faster than such a link.
  CHECK(link_kinds(healthy().copying("gen1x16", 25)).empty());
  CHECK(link_kinds(healthy().copying("gen4x16", 3)) == Kinds{"slow-link"});

  const Checkup riser = healthy().copying("gen4x1", 1.6);
  CHECK(link_kinds(riser) == Kinds{"narrow-link"});
  CHECK_THAT(riser["narrow-link"].text, has("stays at gen4x1 under load") && has("only to steps that copy"));
  CHECK_THAT(riser["verdict"].text, has("Nothing"));

  Checkup behind_switch = healthy();
  behind_switch.add(survey::link, {.gpus = 4, .cores = 4, .wait = WaitMode::spin, .kernel = 1us}, 0.01, 4,
                    {{Metric::copy_gbps, 25}, {Metric::copied_gbps, 26}, {Metric::slowest_steps_per_s, 700}});
  CHECK_THAT(behind_switch["crowded-link"].text, has("from 25.0 to 6.50 GB/s"));
}

TEST_CASE("the survey drops its lesser questions to fit the time, and refuses a step that cannot") {
  Step step{four_gpus, {WaitMode::adaptive, WaitMode::blocking}};
  Surroundings seen{{parse_cpu_list("0-15")}};
  using Names = std::set<std::string>;
  CHECK(sweeps_of(survey_cells(step, seen, 100ms, 17s)) == Names{"step", "lengths", "neighbours"});
  seen.has_neighbours = true;
  CHECK(sweeps_of(survey_cells(step, seen, 100ms, 17s)) == Names{"step", "lengths"});
  seen.quota = 0.5;
  CHECK(sweeps_of(survey_cells(step, seen, 100ms, 17s)) == Names{"step"});
  step.config.kernel = 1s;
  CHECK(survey_cells(step, seen, 100ms, 17s).size() == 2);
  step.config.kernel = 5s;
  CHECK_THROWS_SAYING(survey_cells(step, seen, 100ms, 17s), InputError, "--time-limit 163s");
}
