#include "system/cpu_time.hpp"
#include "system/nvml.hpp"
#include "system/quota.hpp"
#include "system/rapl.hpp"
#include "tests/support/check.hpp"
#include "tests/support/rights.hpp"
#include "tests/support/scratch.hpp"

using namespace hostpace;

TEST_CASE("an ancestor's limit counts under cgroup v2") {
  const test::Scratch root;
  root.write("/proc/self/cgroup", "0::/pod/app\n");
  root.write("/proc/self/mountinfo", "25 1 0:22 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
  root.write("/sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  root.write("/sys/fs/cgroup/pod/cpu.max", "125000 50000\n");
  root.write("/sys/fs/cgroup/pod/cpu.stat", "usage_usec 5\nnr_periods 10\nnr_throttled 2\nthrottled_usec 3000\n");
  const SystemFiles files{root.path()};
  const auto cgroups = cpu_cgroups(files);
  CHECK(quota_in_force(files, cgroups) == 2.5);
  CHECK(cpu_budget(172, 2.5) == 2);
  CHECK(cpu_budget(172, 0.2) == 1);
  CHECK(cpu_budget(2, 6) == 2);

  const auto before = throttling(files, cgroups);
  CHECK(before.at(0).throttled_periods == 2);
  root.write("/sys/fs/cgroup/pod/cpu.stat", "nr_periods 20\nnr_throttled 6\nthrottled_usec 9000\n");
  CHECK(throttled_share(before, throttling(files, cgroups)) == 0.4);
}

TEST_CASE("a container's own part of a v1 tree is found, beside an empty v2 one") {
  const test::Scratch root;
  root.write("/proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n0::/docker/a\n");
  root.write("/proc/self/mountinfo",
             "1 1 0:1 /docker/a /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "2 1 0:2 /docker/a /sys/fs/cgroup/cpu,cpuacct ro master:1 - cgroup cgroup rw,cpu,cpuacct\n"
             "3 1 0:3 / /sys/fs/cgroup/unified ro - cgroup2 cgroup2 rw\n");
  root.write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "600000\n");
  root.write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("/sys/fs/cgroup/cpu,cpuacct/cpu.stat", "nr_periods 1\nnr_throttled 1\nthrottled_time 3000\n");
  const SystemFiles files{root.path()};
  CHECK(quota_in_force(files, cpu_cgroups(files)) == 6);
  CHECK(throttling(files, cpu_cgroups(files)).at(0).throttled_periods == 1);

  root.write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(quota_in_force(files, cpu_cgroups(files)));
  CHECK(cpu_cgroups({root / "nothing"}).empty());
}

TEST_CASE("a quota is really imposed, and leaves nothing behind") {
  const auto before = cpu_cgroups({});
  const bool has_right = test::may_limit_cpu();
  std::optional<Quota> quota;
  const std::string refusal = test::message_of<std::runtime_error>([&] { quota.emplace(0.75); });
  if (!quota) CHECK_THAT(refusal, test::has("docker run --cpus 0.75"));
  SKIP_UNLESS(has_right, "needs the right to make a CPU cgroup");
  INFO(refusal);
  REQUIRE(quota);
  const auto inside = cpu_cgroups({});
  CHECK(quota_in_force({}, inside) == 0.75);
  quota.reset();
  CHECK(cpu_cgroups({}).front().folder == before.front().folder);
  CHECK_FALSE(std::filesystem::exists(inside.front().folder));
}

TEST_CASE("idle time is summed over the CPUs asked for") {
  const test::Scratch root;
  root.write("/proc/stat",
             "cpu  9 9 9 999 9 0 0\ncpu0 1 0 1 10 1 0 0\ncpu1 1 0 1 20 2 0 0\ncpu12 1 0 1 40 4 0 0\nintr 1\n");
  CHECK(idle_time({root.path()}, {0, 12}) == 55 * proc_tick());
  CHECK_FALSE(idle_time({root.path()}, {0, 5}));
}

TEST_CASE("a process tree is followed whatever its members are called") {
  const test::Scratch root;
  const auto add = [&](int id, const std::string& name, int parent) {
    std::string line = std::to_string(id) + " (" + name + ") S " + std::to_string(parent);
    for (int field = 5; field <= 52; ++field) line += " " + std::to_string(field);
    root.write("/proc/" + std::to_string(id) + "/stat", line);
  };
  add(10, "sh", 1);
  add(9, "a) R 1 (b", 10);
  add(11, "grandchild", 9);
  add(12, "stranger", 1);
  const auto tree = process_tree({root.path()}, 10);
  REQUIRE(tree.size() == 3);
  CHECK(tree[1].name == "a) R 1 (b");
  CHECK(tree[2].user_time == 14 * proc_tick());
  CHECK(tree[2].last_cpu == 39);
}

TEST_CASE("package energy is summed across a wrap, and is absent where it cannot be read") {
  const test::Scratch root;
  const auto zone = [&](const std::string& folder, const std::string& name, const std::string& energy) {
    root.write("/sys/class/powercap/" + folder + "/name", name);
    root.write("/sys/class/powercap/" + folder + "/energy_uj", energy);
    root.write("/sys/class/powercap/" + folder + "/max_energy_range_uj", "10000000");
  };
  CHECK_FALSE(joules_between(package_energy({root.path()}), package_energy({root.path()})));
  zone("intel-rapl:0", "package-0", "9000000");
  zone("intel-rapl:0:0", "core", "1");
  zone("intel-rapl:1", "package-1", "0");
  const auto before = package_energy({root.path()});
  zone("intel-rapl:0", "package-0", "1000000");
  zone("intel-rapl:0:0", "core", "5000000");
  zone("intel-rapl:1", "package-1", "500000");
  CHECK(joules_between(before, package_energy({root.path()})) == 2.5);
}

TEST_CASE("the free memory is the least that the machine and each enclosing cgroup have left") {
  const test::Scratch root;
  const SystemFiles files{root.path()};
  root.write("/proc/meminfo", "MemAvailable: 1000 kB\n");
  CHECK(free_memory(files) == Bytes{1024000});

  root.write("/proc/self/cgroup", "0::/job_7/step_0\n");
  root.write("/proc/self/mountinfo",
             "1 1 0:1 / /v2 rw - cgroup2 cgroup2 rw\n2 1 0:2 / /v1 rw - cgroup cgroup rw,memory\n");
  root.write("/v2/job_7/step_0/memory.max", "max\n");
  root.write("/v2/job_7/memory.max", "9000\n");
  root.write("/v2/job_7/memory.current", "5000\n");
  root.write("/v2/job_7/memory.stat", "active_file 1000\ninactive_file 2000\n");
  CHECK(free_memory(files) == Bytes{7000});
  root.write("/v2/job_7/step_0/memory.high", "4000\n");
  CHECK(free_memory(files) == Bytes{4000});

  root.write("/proc/self/cgroup", "4:memory:/slurm/job_7\n0::/\n");
  root.write("/v1/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("/v1/slurm/job_7/memory.limit_in_bytes", "3000\n");
  CHECK(free_memory(files) == Bytes{3000});
}

TEST_CASE("a card in a narrow slot is judged by its own lanes") {
  const test::Scratch root;
  const auto judged = [&](const char* width) {
    root.write("sys/bus/pci/devices/0000:01:00.0/max_link_width", width);
    return with_all_lanes(Link{4, 8}, {root.path()}, "0000:01:00.0");
  };
  CHECK(judged("16\n") == Link{4, 16});
  CHECK(judged("8\n") == Link{4, 8});
  CHECK(judged("255\n") == Link{4, 8});
  CHECK(!with_all_lanes({}, {root.path()}, "0000:01:00.0"));
}
