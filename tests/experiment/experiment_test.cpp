#include "experiment/file.hpp"
#include "experiment/step.hpp"
#include "input/error.hpp"
#include "input/files.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

std::vector<Config> configs_in(const std::string& text, Capacity capacity = {}) {
  std::vector<Config> configs;
  for (const Cell& cell : expand(parse_experiment(text, "e.toml"), capacity)) configs.push_back(cell.config);
  return configs;
}

const Config everything_set{.gpus = 3,
                            .cores = 2,
                            .wait = WaitMode::blocking_event,
                            .kernel = 1500ns,
                            .jitter = 0.25,
                            .other_kernel = 2s,
                            .phase = 7,
                            .host_work = 20us,
                            .depth = 8,
                            .load = 0,
                            .load_kind = LoadKind::bursty,
                            .load_priority = LoadPriority::idle,
                            .load_command = "echo \"a, b\" '\\'",
                            .pin = Pin::far,
                            .driver = DriverKind::openmp,
                            .quota = 0.5,
                            .upload = {16 << 20},
                            .download = {1001},
                            .host_memory = HostMemory::pageable,
                            .link = Link{3, 8},
                            .lockstep = true,
                            .graphs = true,
                            .launch_work = 9us,
                            .waits = 2,
                            .interlock = Interlock::python,
                            .backward_passes = 2,
                            .lock_slowdown = 1.5,
                            .cold_slowdown = 0.04,
                            .wait_shares = {0.25, 0.75},
                            .loaders = 3,
                            .loader_work = 40ms,
                            .loader_wait = 5ms,
                            .overlap = true,
                            .all_reduce = {25 << 20},
                            .exchanges = 4,
                            .card = "NVIDIA H200",
                            .cpu = "AMD Ryzen 9 7950X, 16 cores",
                            .cpu_speed = 2900.5,
                            .workload = "llm-decode"};

}  // namespace

TEST_CASE("every axis reads back its own text, and sets only its own field") {
  Config rebuilt;
  for (const Axis& axis : axes()) {
    Config alone;
    axis.set(alone, axis.text(everything_set));
    axis.set(rebuilt, axis.text(everything_set));
    CHECK(varying_axes(std::array{alone, Config{}}).size() <= 1);
  }
  CHECK(rebuilt == everything_set);
}

TEST_CASE("a saved experiment gives back its cell") {
  std::vector<const Axis*> all;
  for (const Axis& axis : axes()) all.push_back(&axis);
  CHECK(configs_in(experiment_text("Two\nlines", everything_set, all)) == std::vector{everything_set});
}

TEST_CASE("cells are the product of the lists, with the wait changing fastest") {
  const auto configs = configs_in(R"(gpus = [1, 2]
                                     wait = "spin, yield"
                                     kernel = ["1ms", "1000us"])");
  REQUIRE(configs.size() == 4);
  CHECK(configs[1] == Config{.gpus = 1, .wait = WaitMode::yield, .kernel = 1ms});
  CHECK(configs[2] == Config{.gpus = 2, .wait = WaitMode::spin, .kernel = 1ms});
}

TEST_CASE("sweeps keep their order, share the top's values, and give way to flags") {
  Experiment experiment = parse_experiment(R"(wait = "spin"
                                              kernel = "1ms"
                                              time_limit = "3s"
                                              [sweep.zebra]
                                              depth = 2
                                              [sweep.ant]
                                              kernel = "5us")",
                                           "e.toml");
  override_axis(experiment, axis_named("depth"), "4");
  const auto cells = expand(experiment, {});
  REQUIRE(cells.size() == 2);
  CHECK(cells[0].sweep == "zebra");
  CHECK(cells[0].config == Config{.wait = WaitMode::spin, .kernel = 1ms, .depth = 4});
  CHECK(cells[1].config.kernel == 5us);
  CHECK(experiment.settings.time_limit == 3s);
}

TEST_CASE("counts may be relative to the machine and to each other") {
  const Config config = configs_in(R"(gpus = "2 * cards"
                                      cores = "gpus/4"
                                      load = "3*cores")",
                                   {.cards = 3, .cpus = 64})
                            .front();
  CHECK(std::tuple{config.gpus, config.cores, config.load} == std::tuple{6, 2, 6});
  CHECK(configs_in("gpus = 'cpus up to 8'", {.cpus = 3}).front().gpus == 3);
  CHECK(configs_in("gpus = 'cpus up to 8'", {.cpus = 64}).front().gpus == 8);
  CHECK(configs_in("gpus = 8", {.cards = 1, .cpus = 3}).front().cores == 3);
}

TEST_CASE("a file from Windows or a word processor gives the same cells") {
  CHECK(configs_in(
            "Host-Work = '20 \u00b5s'\r\nupload = \"16 MB\" # note\r\nlink = 'PCIe 3.0 x8'\r\nlockstep = true\r\n") ==
        configs_in("host_work = \"20us\"\nupload = \"16000000B\"\nlink = \"gen3x8\"\nlockstep = \"on\""));
}

TEST_CASE("a fault in a file is placed by its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"gpus = 2\nkernal = '1ms'", "e.toml:2: unknown key 'kernal'; did you mean 'kernel'?"},
      {"[sweep.a]\n\nkernel = 200", "e.toml:3: kernel: '200' has no unit"},
      {"kernel = 200us", "need plain double quotes"},
      {"[sweep.a]\nrepeats = 2", "e.toml:2: repeats: holds for the whole file"},
      {"[sweep]\ngpus = 2", "e.toml:2: a sweep needs a name"},
      {"wait = []", "the list is empty"},
      {"host_work = '1us'\nhost-work = '2us'", "e.toml:2: host_work: given twice"},
      {"gpus = 257", "give 1 to 256"},
      {"gpus = 200\nload = '8*gpus'", "is 1600 here, and the limit is 1024"},
      {"link = ['gen3x1', 'gen3x16']", "--link changes nothing without --upload"},
      {"waits = 3", "3 waits need a kernel each"},
      {"loaders = [1, 2]", "--loaders changes nothing without --loader-work"},
      {"gpus = 1\ndepth = 5\nbackward_passes = 3", "each of 3 --backward-passes needs two kernels"},
      {"gpus = 1\ndepth = 8\nthreads = 2\nbackward_passes = 1", "cannot go with --backward-passes"},
      {"gpus = 1\nload = 0\ncold_slowdown = [0, 0.1]", "--cold-slowdown changes nothing without load"},
      {"wait_shares = '0.6:0.5'", "add up to 1 at most"},
      {"wait_shares = 0.6", "does not fit 1 wait"},
      {"depth = 9\nwaits = 2\nwait_shares = '0.3:0.6:0.1'", "does not fit 2 waits"},
      {"depth = 100001", "give 1 to 100000"},
      {"format = 2", "upgrade"},
      {"# nothing", "is empty"},
      {"load = 1\nload_command = 'true'", "takes the place of load threads"},
  }));
  CHECK_THROWS_SAYING(configs_in(text), InputError, message);
}

TEST_CASE("too many cells, or absurd nesting, are refused before anything is built") {
  std::string list = "[1";
  for (int value = 2; value <= 200; ++value) list += "," + std::to_string(value);
  list += "]\n";
  CHECK_THROWS_SAYING(configs_in("gpus = " + list + "load = " + list + "depth = " + list + "phase = " + list),
                      InputError, "the limit is 100000");
  std::string key = "a";
  while (key.size() < 1'000'000) key += ".a";
  CHECK_THROWS_SAYING(configs_in(key + " = 1"), InputError, "nested too deeply");
}

TEST_CASE("shipped experiments fit machines large and small") {
  REQUIRE(shipped_names("experiments").size() >= 8);
  const Capacity capacity = GENERATE(Capacity{1, 1}, Capacity{2, 2}, Capacity{1, 16}, Capacity{8, 192});
  for (const std::string& name : shipped_names("experiments")) {
    const Experiment experiment = load_experiment(name);
    CHECK_FALSE(experiment.about.empty());
    for (const Cell& cell : expand(experiment, capacity)) CHECK(cell.config.cores <= capacity.cpus);
  }
}

TEST_CASE("a step's operations share its kernels and exchanges evenly between its waits") {
  using Kind = Operation::Kind;
  Config config{.gpus = 2, .host_work = 10us, .depth = 5, .upload = {1}, .download = {1}, .launch_work = 3us};
  config.waits = 2;
  config.all_reduce = {1};
  config.exchanges = 3;
  CHECK(operations_of(config) == std::vector<Operation>{{Kind::host_work, 5us},
                                                        {Kind::upload},
                                                        {Kind::launch, 3us, 2},
                                                        {Kind::exchange},
                                                        {Kind::launch, 3us, 1},
                                                        {Kind::exchange},
                                                        {Kind::wait},
                                                        {Kind::host_work, 5us},
                                                        {Kind::launch, 3us, 2},
                                                        {Kind::exchange},
                                                        {Kind::download},
                                                        {Kind::wait}});
}

TEST_CASE("the last waits get their shares of the kernels, and the earlier ones what is left") {
  using Counts = std::vector<int>;
  const auto [waits, shares, wanted] = GENERATE(table<int, std::string, Counts>({
      {4, "0.3:0.6", {5, 5, 30, 60}},
      {2, "1", {0, 100}},
      {3, "1", {0, 1, 99}},
      {2, "0.4:0.6", {40, 60}},
      {3, "0.505:0.495", {0, 50, 50}},
  }));
  Config config{.depth = 100, .upload = {1}, .waits = waits};
  axis_named("wait-shares").set(config, shares);
  Counts kernels;
  int launched = 0;
  for (const Operation& operation : operations_of(config)) {
    launched += operation.kernels;
    if (operation.waits_for_gpu()) kernels.push_back(std::exchange(launched, 0));
  }
  CHECK(kernels == wanted);
}

TEST_CASE("backward passes fall among the kernels of each wait, and leave all waits to the first thread") {
  using Kind = Operation::Kind;
  Config config{.gpus = 2, .depth = 5, .waits = 2, .backward_passes = 1, .wait_shares = {1}, .all_reduce = {1}};
  config.exchanges = 2;
  CHECK(operations_of(config) == std::vector<Operation>{{Kind::exchange},
                                                        {Kind::wait},
                                                        {Kind::launch, 0us, 3},
                                                        {Kind::hand_over},
                                                        {Kind::launch, 0us, 2},
                                                        {Kind::exchange},
                                                        {Kind::hand_over},
                                                        {Kind::wait}});
  config = {.depth = 100, .waits = 3, .backward_passes = 7};
  CHECK(std::ranges::count(operations_of(config), Kind::hand_over, &Operation::kind) == 14);
  config.graphs = true;
  CHECK(std::ranges::count(operations_of(config), Kind::hand_over, &Operation::kind) == 0);
}

TEST_CASE("a pageable download is the step's wait, so its thread cannot run ahead") {
  Config config{.kernel = 1ms, .download = {1}, .waits = 0};
  CHECK(steps_ahead(config) > 1);
  config.host_memory = HostMemory::pageable;
  CHECK(operations_of(config).back().kind == Operation::Kind::fetch);
  CHECK(steps_ahead(config) == 0);
}

TEST_CASE("every axis declares whether the model covers it") {
  for (const Axis& axis : axes()) CHECK(axis.beyond_model);
  CHECK_FALSE(beyond_model({.load = 1, .load_kind = LoadKind::bursty}));
  CHECK(beyond_model({.load = 1, .load_kind = LoadKind::memory}));
}
