// kill -9 at seeded random moments must leave nothing behind.
#include <csignal>
#include <random>
#include <thread>

#include "results/result_file.hpp"
#include "system/cgroup.hpp"
#include "system/cpu_time.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

using namespace hostpace;
using namespace hostpace::test;

namespace {

/// Runs worker processes under a quota, beside a command that starts a daemon. All inherit a mark in the environment.
struct DoomedRun {
  const Scratch scratch;
  const std::string file = scratch / "r.json";
  const std::vector<std::string> shared_memory = SystemFiles{}.list("/dev/shm");
  const bool may_limit = run_hostpace("run --backend emulated --quota 0.9 --dry-run").status == 0;
  Running running{
      hostpace_command(
          "run --backend emulated --gpus 2 --cores 1 --driver processes --kernel 2ms --wait blocking,adaptive "
          "--repeats 2 --json " +
              file + (may_limit ? " --quota 0.9" : ""),
          {"--load-command", "(setsid sleep 600 &); sleep 600"}),
      {{"DOOMED_RUN", file}}};

  [[nodiscard]] std::vector<TaskStat> processes() const {
    std::vector<TaskStat> marked;
    const SystemFiles files;
    for (const std::string& id : files.list("/proc")) {
      const auto stat = files.read("/proc/" + id + "/environ").find("DOOMED_RUN=" + file) != std::string::npos
                            ? task_stat(files, "/proc/" + id)
                            : std::nullopt;
      if (stat) marked.push_back(*stat);
    }
    return marked;
  }

  void wait_for_moment(unsigned seed) const {
    REQUIRE(eventually([&] { return std::filesystem::exists(file); }));
    std::mt19937 random{seed};
    std::this_thread::sleep_for(std::uniform_int_distribution{0, 900}(random) * 1ms);
  }

  void check_nothing_is_left() const {
    CHECK(eventually([&] { return processes().empty(); }));
    if (may_limit)
      CHECK_FALSE(
          std::filesystem::exists(cpu_cgroups({}).front().folder / ("hostpace-" + std::to_string(running.pid()))));
    CHECK(SystemFiles{}.list("/dev/shm") == shared_memory);
    CHECK(load_result(file).cells.size() == 2);
  }
};

}  // namespace

TEST_CASE("the load command pauses with hostpace, goes on with it, and ends if it is killed meanwhile") {
  const Running running{
      hostpace_command("run --backend emulated --gpus 1 --time 60s --load-command", {"setsid sleep 600 & sleep 600"})};
  std::vector<TaskStat> load;
  const auto load_is = [&](char state) {
    return eventually([&] {
      load = filtered(process_tree({}, running.pid()), [](const TaskStat& process) { return process.name == "sleep"; });
      return std::ranges::count(load, state, &TaskStat::state) == 2;
    });
  };
  REQUIRE(load_is('S'));
  for (const int signal : {SIGSTOP, SIGCONT, SIGSTOP}) {
    kill(running.pid(), signal);
    CHECK(load_is(signal == SIGSTOP ? 'T' : 'S'));
  }
  kill(running.pid(), SIGKILL);
  for (const TaskStat& process : load) CHECK(eventually([&] { return kill(process.id, 0) != 0; }));
}

TEST_CASE("killing hostpace leaves no process, cgroup or shared memory, and a result that opens") {
  DoomedRun run;
  run.wait_for_moment(GENERATE(1, 2, 3, 4));
  kill(run.running.pid(), SIGKILL);
  CHECK(run.running.finish().status == 128 + SIGKILL);
  run.check_nothing_is_left();
}

TEST_CASE("killing a child fails its cell with the reason, and the run goes on") {
  const auto [name, reason] = GENERATE(table<std::string, std::string>(
      {{"hp-worker", "was killed by signal 9"}, {"hp-load-keeper", "the load command"}}));
  DoomedRun run;
  run.wait_for_moment(name.size());
  // A child that is killed just as its trial ends fails nothing, so go on until one has.
  REQUIRE(eventually([&, name = name] {
    const auto processes = run.processes();
    const auto victim = std::ranges::find(processes, name, &TaskStat::name);
    if (victim != processes.end()) kill(victim->id, SIGKILL);
    return run.running.ended();
  }));
  const Outcome outcome = run.running.finish();
  CHECK(outcome.status == 1);
  CHECK_THAT(run.scratch.read("r.json"), has(reason));
  run.check_nothing_is_left();
}
