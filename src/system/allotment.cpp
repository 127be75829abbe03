#include "system/allotment.hpp"

#include <algorithm>

#include "input/words.hpp"

namespace hostpace {
namespace {

/// What follows `start` in the first entry that begins with it.
std::optional<std::string> entry_after(const std::vector<std::string>& entries, std::string_view start) {
  const auto found = std::ranges::find_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
  return found != entries.end() ? std::optional{trimmed(found->substr(start.size()))} : std::nullopt;
}

/// Engines name a container's cgroup after its id of 64 digits, and accept the first 12.
std::optional<std::string> container_in(std::string_view cgroups) {
  constexpr std::size_t whole_id = 64;
  constexpr std::size_t short_id = 12;
  for (std::size_t start = 0; start < cgroups.size();) {
    const std::size_t end = std::min(cgroups.find_first_not_of("0123456789abcdef", start), cgroups.size());
    if (end - start == whole_id) return std::string{cgroups.substr(start, short_id)};
    start = end + 1;
  }
  return std::nullopt;
}

Launcher launcher_of(const SystemFiles& files, const std::string& process, const std::vector<std::string>& environment,
                     const std::string& cgroups) {
  const auto in_cgroups = [&](const char* name) { return cgroups.find(name) != std::string::npos; };
  const std::filesystem::path root = process == "self" ? "/" : "/proc/" + process + "/root";
  std::error_code absent;
  const auto has_file = [&](const char* name) { return exists(files.at(root / name), absent); };
  if (entry_after(environment, "SLURM_JOB_ID=") || in_cgroups("/job_")) return Launcher::slurm;
  if (entry_after(environment, "KUBERNETES_SERVICE_HOST=") || in_cgroups("kubepods")) return Launcher::kubernetes;
  if (has_file("run/.containerenv") || in_cgroups("/libpod-")) return Launcher::podman;
  if (has_file(".dockerenv") || in_cgroups("/docker/") || in_cgroups("/docker-")) return Launcher::docker;
  return Launcher::shell;
}

CpuSet cpus_listed(const std::string& text, const CpuSet& otherwise) {
  return trimmed(text).empty() ? otherwise : parse_cpu_list(trimmed(text));
}

CpuSet cpuset_of(const SystemFiles& files, const std::string& process, const CpuSet& online) {
  // A cgroup without the controller has no such file, and is bound by the nearest ancestor that has.
  for (const Cgroup& cgroup : cgroups_of(files, "cpuset", process)) {
    const CpuSet cpus = cpus_listed(
        files.read(cgroup.folder / (cgroup.unified ? "cpuset.cpus.effective" : "cpuset.effective_cpus")), {});
    if (!cpus.empty()) return cpus;
  }
  return online;
}

}  // namespace

int Allotment::budget() const { return cpu_budget(std::max(static_cast<int>(allowed.size()), 1), quota); }

Allotment allotment_of(const SystemFiles& files, const std::string& process) {
  const std::filesystem::path folder = "/proc/" + process;
  const auto environment = split(files.read(folder / "environ"), '\0');
  const std::string cgroups = files.read(folder / "cgroup");
  Allotment allotment{.launcher = launcher_of(files, process, environment, cgroups),
                      .container = container_in(cgroups)};
  if (const auto count = leading_number(entry_after(environment, "SLURM_CPUS_PER_TASK=").value_or("")); count > 0)
    allotment.cpus_per_task = count;

  allotment.online = cpus_listed(files.read("/sys/devices/system/cpu/online"), {});
  allotment.cpuset = cpuset_of(files, process, allotment.online);
  const auto affinity = entry_after(split(files.read(folder / "status"), '\n'), "Cpus_allowed_list:");
  allotment.allowed = intersection(cpus_listed(affinity.value_or(""), allotment.cpuset), allotment.cpuset);

  const auto chain = cpu_cgroups(files, process);
  for (const Cgroup& cgroup : chain) {
    const auto quota = quota_of(files, cgroup);
    if (!quota || (allotment.quota && *quota >= *allotment.quota)) continue;
    allotment.quota = quota;
    allotment.quota_holder = cgroup;
    allotment.quota_period = quota_period_of(files, cgroup);
    // A container sees its own cgroup as the root, unless it is shown the host's tree.
    allotment.quota_set_inside = (allotment.launcher == Launcher::docker || allotment.launcher == Launcher::podman) &&
                                 &cgroup != &chain.back() && !container_in(cgroup.folder.native());
  }
  return allotment;
}

bool share_scheduling_group(const SystemFiles& files, pid_t one, pid_t other) {
  const auto group_of = [&](pid_t process) {
    const auto cgroups = cpu_cgroups(files, std::to_string(process));
    // Under version 2, a cgroup is scheduled as a group only if it has the CPU controller.
    const auto scheduled = std::ranges::find_if(cgroups, [&](const Cgroup& cgroup) {
      return cgroup.unified ? !files.read(cgroup.folder / "cpu.weight").empty()
                            : files.read(cgroup.folder / "cgroup.sane_behavior").empty();
    });
    if (scheduled != cgroups.end()) return scheduled->folder.string();
    const bool by_session = files.number("/proc/sys/kernel/sched_autogroup_enabled") == 1;
    return by_session ? files.read("/proc/" + std::to_string(process) + "/autogroup") : "";
  };
  return group_of(one) == group_of(other);
}

}  // namespace hostpace
