// However hostpace ends, the job goes on as it was.
#include <csignal>
#include <thread>

#include "job/keeper.hpp"
#include "system/cgroup.hpp"
#include "system/quota.hpp"
#include "tests/job/fixture.hpp"

namespace hostpace::test {
namespace {

/// Kills the job at the end of a test, as hostpace does not.
struct JobProcesses {
  std::vector<TaskStat> all;
  ~JobProcesses() {
    for (const TaskStat& process : all) kill(process.id, SIGKILL);
  }
  [[nodiscard]] bool each(const std::function<bool(pid_t)>& holds) const {
    return std::ranges::all_of(all, holds, &TaskStat::id);
  }
};

std::int64_t sleeps_of(pid_t id) {
  return *SystemFiles{}.field(fmt::format("/proc/{}/status", id), "voluntary_ctxt_switches:");
}

}  // namespace

TEST_CASE("a signal to hostpace in the middle of a trial leaves the job running, with its own CPUs and wait") {
  SKIP_UNLESS_WRAPPING();
  const CpuSet own = affinity_of(0);
  SKIP_UNLESS(own.size() > 1, "needs two CPUs");
  const int signal = GENERATE(SIGKILL, SIGINT);
  const bool limits = !quota_refusal(0.9);
  Running running{
      hostpace_command(
          fmt::format(
              "try --time 60s --cores 1 --wait blocking,blocking-event --link gen1x1,gen1x2 --quota {} --load-command",
              limits ? 0.9 : 0),
          [] {
            auto words = trainer("ranks=2 kernel=5000");
            words.insert(words.begin(), {"sleep 100", "--"});
            return words;
          }()),
      with_two_cards()};
  JobProcesses job;
  REQUIRE(eventually([&] { return (job.all = processes_named("trainer", running.pid())).size() == 3; }));
  REQUIRE(eventually([&] { return job.each([](pid_t id) { return affinity_of(id).size() == 1; }); }, 60s));
  const auto load = processes_named("sleep", running.pid());
  const auto cgroups = [](const std::string& process) { return cpu_cgroups({}, process).size(); };
  if (limits) CHECK(cgroups(std::to_string(job.all[1].id)) == cgroups("self") + 1);

  kill(running.pid(), signal);
  CHECK(eventually([&] { return running.ended(); }));
  CHECK(eventually([&] {
    return job.each([&](pid_t id) { return affinity_of(id) == own && cgroups(std::to_string(id)) == cgroups("self"); });
  }));
  CHECK(eventually([&] { return std::ranges::none_of(load, is_running, &TaskStat::id); }));
  CHECK(eventually([&] {
    const auto before = sleeps_of(job.all[1].id);
    std::this_thread::sleep_for(200ms);
    return sleeps_of(job.all[1].id) == before;
  }));
  CHECK(job.each(is_running));
}

TEST_CASE("a run that was made for a trial alone does not outlive hostpace") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command("try --restart -- sh -c", {"sleep 100 & sleep 100"})};
  JobProcesses job;
  REQUIRE(eventually([&] { return (job.all = processes_named("sleep", running.pid())).size() == 2; }));
  std::this_thread::sleep_for(100ms);
  kill(running.pid(), SIGKILL);
  CHECK(eventually([&] { return job.each(std::not_fn(is_running)); }));
}

TEST_CASE("the job has its input and output, runs to its end, and gives hostpace its status") {
  SKIP_UNLESS_WRAPPING();
  Running running{hostpace_command("-- sh -c", {"cat; " + shell_line(trainer("steps=30 status=7"))}), with_fake_cuda(),
                  "typed\n"};
  const Outcome outcome = running.finish();
  CHECK(outcome.status == 7);
  CHECK_THAT(outcome.out, has("typed\n") && has("finished\n") && has("ended before it was steady"));
}

TEST_CASE("a job that is to run on is never traced, and its kernels are told from its exchanges by events") {
  SKIP_UNLESS_WRAPPING();
  const Scratch scratch;
  const Json answer = answer_for("advise --time-limit 10ms --timeout 8s", "kernel=5000 all_reduce=100000000",
                                 {{"FAKE_CUPTI_LOG", scratch / "cupti"}});
  CHECK(answer.at("job").at("gpu_busy_from") == "events");
  CHECK(answer.at("job").at("ranks").at(0).at("step").at("kernel_us").get<double>() == Approx(20'000).epsilon(0.1));
  CHECK(answer.at("job").at("losses").contains("peers"));
  CHECK_FALSE(std::filesystem::exists(scratch / "cupti"));
}

TEST_CASE("a thread gets back the CPUs that it had or chose meanwhile, and a new process those of its parent") {
  const CpuSet own = affinity_of(0);
  SKIP_UNLESS(own.size() > 1, "needs two CPUs");
  const CpuSet first{*own.begin()};
  const CpuSet last{*own.rbegin()};
  const Scratch scratch;
  const Running shell{{"sh", "-c", "sleep 100 & sleep 100 & until [ -e $0 ]; do cat /dev/null; done; sleep 100 & wait",
                       scratch / "go"}};
  std::vector<TaskStat> sleepers;
  const auto has_sleepers = [&](std::size_t count) {
    return eventually([&] { return (sleepers = processes_named("sleep", shell.pid())).size() == count; });
  };
  REQUIRE(has_sleepers(2));
  const pid_t placed = sleepers[0].id;
  const pid_t moving = sleepers[1].id;
  set_affinity(placed, last);

  Ledger ledger{{shell.pid()}, {{shell.pid(), own}, {placed, last}, {moving, own}}, {first}};
  for (const pid_t id : {shell.pid(), placed, moving}) set_affinity(id, first);
  scratch.write("go", "");
  REQUIRE(has_sleepers(3));
  set_affinity(moving, last);
  set_free(ledger);
  for (const TaskStat& sleeper : sleepers)
    CHECK(affinity_of(sleeper.id) == (sleeper.id == placed || sleeper.id == moving ? last : own));
}

}  // namespace hostpace::test
