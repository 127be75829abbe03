#include "findings/fixes.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "input/words.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

namespace hostpace::test {
namespace {

/// A machine of 32 CPUs, and a process in `cgroup` with CPUs 8 to 23 and a limit of 16 cores.
Allotment allotment_in(const std::string& cgroup, const std::string& environment = "") {
  const Scratch root;
  root.write("/proc/7/cgroup", "0::" + cgroup + "\n");
  root.write("/proc/7/environ", environment);
  root.write("/proc/7/status", "Name:\tx\nCpus_allowed_list:\t8-23\n");
  root.write("/proc/self/mountinfo", "1 1 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("/sys/devices/system/cpu/online", "0-31\n");
  root.write("/sys/fs/cgroup" + cgroup + "/cpuset.cpus.effective", "8-23\n");
  root.write("/sys/fs/cgroup" + cgroup + "/cpu.max", "800000 50000\n");
  return allotment_of({root.path()}, "7");
}

Outcome pasted(const std::string& lines) { return Running{{"sh", "-ec", lines}}.finish(); }

const std::string container_id = std::string(12, 'a') + std::string(52, '0');

}  // namespace

TEST_CASE("a limit is raised in the words of whatever set it") {
  const auto [cgroup, lines] = GENERATE(table<std::string, std::string>({
      {"/system.slice/docker-" + container_id + ".scope",
       "docker update --cpus 17 aaaaaaaaaaaa || docker update --cpu-quota 850000 aaaaaaaaaaaa"},
      {"/machine.slice/libpod-" + container_id + ".scope", "podman update --cpus 17 aaaaaaaaaaaa"},
      {"/kubepods.slice/pod",
       "kubectl set resources deployment/NAME --containers=CONTAINER --requests=cpu=17 --limits=cpu=17"},
      {"/system.slice/slurmstepd.scope/job_7", "#SBATCH --cpus-per-task=17"},
      {"/system.slice/train.service", "sudo systemctl set-property --runtime -- train.service CPUQuota=1700%"},
      {"/user.slice/user@1000.service/app.slice/a.scope",
       "systemctl --user set-property --runtime -- a.scope CPUQuota=1700%"},
      {"/docker/inner", "echo 850000 | sudo tee /sys/fs/cgroup/docker/inner/cpu.max"},
      {"/my jobs", "echo 850000 | sudo tee '/sys/fs/cgroup/my jobs/cpu.max'"},
  }));
  CHECK(quota_fix(allotment_in(cgroup), 2).lines == lines);
}

TEST_CASE("no line leaves a job less than it has, mixes languages, or reconfigures a node") {
  Allotment allotment = allotment_in("/a");
  allotment.launcher =
      GENERATE(Launcher::shell, Launcher::docker, Launcher::podman, Launcher::kubernetes, Launcher::slurm);
  if (GENERATE(false, true)) allotment.quota.reset();
  const int cores = GENERATE(1, 20, 64);
  const CpuSet near = parse_cpu_list("24-31");
  std::vector fixes{cores_fix(allotment, cores, near), neighbours_fix(allotment, cores), locality_fix(allotment, near)};
  if (allotment.quota) fixes.push_back(quota_fix(allotment, cores));
  for (const auto& [note, lines] : fixes) {
    INFO(lines);
    CHECK_FALSE((note + lines).empty());
    CHECK_THAT(lines, !has("srun") && !has("Policy") && !has("numactl") && !has(" #") && !has("//") && !has("nice"));
    static const std::regex count{R"((?:cpu=|--cpus |per-task=)(\d+))"};
    static const std::regex list{R"((?:cpuset-cpus|taskset -c) (\S+))"};
    std::smatch match;
    if (regex_search(lines, match, count)) CHECK(std::stoi(match[1]) >= 16);
    if (regex_search(lines, match, list)) CHECK(parse_cpu_list(match[1]).size() >= 16);
  }
}

TEST_CASE("a wait's line for the shell and its line of source are findings of their own") {
  std::vector<Finding> findings{{"verdict", "Use it.", fix_for(WaitMode::blocking_event)}};
  add_source_fix(findings);
  CHECK(findings.at(0).fix == "hostpace wrap --wait blocking-event -- COMMAND");
  CHECK_THAT(findings.at(1).fix, has("cudaEventBlockingSync"));
}

TEST_CASE("more CPUs come from near the GPU, and Slurm is asked for each task's share") {
  Allotment allotment = allotment_in("/docker/x");
  CHECK(cores_fix(allotment, 18, parse_cpu_list("16-31")).lines == "docker update --cpuset-cpus 8-25 CONTAINER");
  allotment.allowed = {20};
  CHECK(cores_fix(allotment, 3, parse_cpu_list("16-31")).lines == "taskset -c 16-17,20 COMMAND");
  using namespace std::string_literals;
  CHECK(cores_fix(allotment_in("/", "SLURM_JOB_ID=1\0SLURM_CPUS_PER_TASK=4"s), 22).lines ==
        "#SBATCH --cpus-per-task=6");
}

TEST_CASE("nice counts only inside one cgroup or, in the root one, one session") {
  const Scratch root;
  root.write("/proc/self/mountinfo", "1 1 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("/proc/sys/kernel/sched_autogroup_enabled", "1\n");
  root.write("/sys/fs/cgroup/a/cpu.weight", "100\n");
  for (int pid = 1;
       const auto& [cgroup, session] : {std::pair{"/a/x", "1"}, {"/a/y", "2"}, {"/b", "1"}, {"/c", "1"}, {"/c", "2"}}) {
    root.write(fmt::format("/proc/{}/cgroup", pid), fmt::format("0::{}\n", cgroup));
    root.write(fmt::format("/proc/{}/autogroup", pid++), session);
  }
  const SystemFiles files{root.path()};
  CHECK(share_scheduling_group(files, 1, 2));
  CHECK_FALSE(share_scheduling_group(files, 1, 3));
  CHECK(share_scheduling_group(files, 3, 4));
  CHECK_FALSE(share_scheduling_group(files, 4, 5));
}

TEST_CASE("the lines for a shell have their effect here") {
  Allotment here = allotment_of({});
  SKIP_UNLESS(here.allowed.size() > 1, "this process may use only one CPU");
  const int first = *here.allowed.begin();
  const int second = *std::next(here.allowed.begin());
  here = {{first}, {first, second}, {first, second}};
  const std::string show = "grep Cpus_allowed_list /proc/self/status";
  const auto from_first_cpu = [&](const Fix& fix) {
    return pasted(fmt::format("taskset -c {} {}", first, boost::replace_all_copy(fix.lines, any_command, show))).out;
  };
  CHECK_THAT(from_first_cpu(cores_fix(here, 2)), has("\t" + cpu_list({first, second}) + "\n"));
  CHECK_THAT(from_first_cpu(locality_fix(here, {second})), has(fmt::format("\t{}\n", second)));
  CHECK(pasted(boost::replace_all_copy(thread_pool_fix(1).lines, any_command, "nproc")).out == "1\n");

  const Running other{{"sleep", "100"}};
  const std::string id = std::to_string(other.pid());
  CHECK(pasted(neighbours_fix(here, 1, std::array{Neighbour{other.pid(), false}}).lines).status == 0);
  CHECK(allotment_of({}, id).allowed == CpuSet{second});
  CHECK(pasted(move_fix(here, {first}, other.pid()).lines).status == 0);
  CHECK(allotment_of({}, id).allowed == CpuSet{first});
  CHECK(pasted(neighbours_fix(here, 1, std::array{Neighbour{other.pid(), true}}).lines).status == 0);
  CHECK(getpriority(PRIO_PROCESS, other.pid()) == 19);
}

}  // namespace hostpace::test
