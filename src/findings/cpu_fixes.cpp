// Fixes that ask a shell, a container engine or a scheduler for CPUs.

#include <algorithm>
#include <cmath>

#include "findings/fixes.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

// The most that Linux accepts, so never less than a container has. The default is 1024.
constexpr int most_cpu_shares = 262144;
constexpr const char* on_the_host = "Run this on the host.";

int count_of(const CpuSet& cpus) { return static_cast<int>(cpus.size()); }

/// `count` CPUs, taken from each of the `choices` in turn.
CpuSet first_cpus(int count, std::initializer_list<CpuSet> choices) {
  CpuSet chosen;
  for (const CpuSet& choice : choices) {
    for (const int cpu : choice) {
      if (count_of(chosen) < count) chosen.insert(cpu);
    }
  }
  return chosen;
}

std::string container_update(const Allotment& allotment, const std::string& option) {
  return fmt::format("{} update {} {}", allotment.launcher == Launcher::podman ? "podman" : "docker", option,
                     allotment.container.value_or("CONTAINER"));
}

Fix container_cpus(const Allotment& allotment, const CpuSet& cpus) {
  return {on_the_host, container_update(allotment, "--cpuset-cpus " + cpu_list(cpus))};
}

Fix pod_resources(const std::string& options) {
  return {"This restarts the pods.", "kubectl set resources deployment/NAME --containers=CONTAINER " + options};
}

/// With both equal, a pod keeps its class of service, and any CPUs of its own.
Fix pod_cores(int cores) { return pod_resources(fmt::format("--requests=cpu={0} --limits=cpu={0}", cores)); }

/// An allocation cannot grow, and `srun` gives these options other meanings inside one.
Fix batch_option(const std::string& option) {
  return {"Submit the job again, with this at the top of its batch script.", "#SBATCH " + option};
}

Fix slurm_cores(const Allotment& allotment, int cores) {
  const int present = std::max(count_of(allotment.allowed), 1);
  const int tasks = std::max(present / allotment.cpus_per_task.value_or(present), 1);
  const int each = std::max((std::max(cores, present) + tasks - 1) / tasks, allotment.cpus_per_task.value_or(1));
  Fix fix = batch_option(fmt::format("--cpus-per-task={}", each));
  fix.note += " Give srun the same option.";
  return fix;
}

Fix cgroup_quota(const Allotment& allotment, int cores) {
  const auto& [folder, unified] = allotment.quota_holder;
  const std::string unit = folder.filename();
  if (unit.ends_with(".service") || unit.ends_with(".scope") || unit.ends_with(".slice")) {
    const bool users_own = folder.parent_path().string().find("/user@") != std::string::npos;
    return {"This lasts until the next boot.",
            fmt::format("{} set-property --runtime -- {} CPUQuota={}%",
                        users_own ? "systemctl --user" : "sudo systemctl", shell_word(unit), cores * 100)};
  }
  if (folder.empty()) return {.note = fmt::format("Give it a limit of {} or more.", counted(cores, "core"))};
  // Both files keep their period when they are given one number.
  return {.lines = fmt::format("echo {} | sudo tee {}", allotment.quota_period * cores / 1us,
                               shell_word((folder / (unified ? "cpu.max" : "cpu.cfs_quota_us")).string()))};
}

Fix outside_cpuset(const CpuSet& cpus) {
  return {.note =
              fmt::format("Its cpuset forbids that: have it widened to take in CPUs {} (AllowedCPUs, under systemd).",
                          cpu_list(cpus))};
}

/// Slurm's binding may be a mask alone, and then the CPUs outside it are other jobs'.
const CpuSet& within_reach(const Allotment& allotment) {
  return allotment.launcher == Launcher::slurm ? allotment.allowed : allotment.cpuset;
}

/// Those of `near` that are allowed already or, if none is, as many as it has now of those that `taskset` can give.
CpuSet near_within_reach(const Allotment& allotment, const CpuSet& near) {
  const CpuSet allowed = intersection(near, allotment.allowed);
  return !allowed.empty() ? allowed
                          : first_cpus(count_of(allotment.allowed), {intersection(near, within_reach(allotment))});
}

Fix ask_for_near_cpus(const Allotment& allotment, const CpuSet& near) {
  switch (allotment.launcher) {
    case Launcher::docker:
    case Launcher::podman:
      return container_cpus(allotment, first_cpus(count_of(allotment.cpuset), {near, allotment.cpuset}));
    case Launcher::kubernetes:
      return {.note =
                  "The node's administrator can change that, after draining it: see \"Control Topology Management "
                  "Policies on a node\" in the Kubernetes documentation."};
    case Launcher::slurm:
      return batch_option("--gres-flags=enforce-binding");
    case Launcher::shell:
      break;
  }
  return outside_cpuset(near);
}

Fix start_on(const CpuSet& cpus) { return {.lines = fmt::format("taskset -c {} {}", cpu_list(cpus), any_command)}; }

std::string move_line(const CpuSet& cpus, const std::string& process) {
  return fmt::format("taskset --all-tasks --cpu-list --pid {} {}", cpu_list(cpus), process);
}

/// Other CPUs work from any session or cgroup. A job that may run anywhere finds the cleared ones by itself.
Fix move_away(const Allotment& allotment, int cores, std::span<const Neighbour> neighbours) {
  CpuSet rest = difference(allotment.online, allotment.allowed);
  if (rest.empty()) rest = difference(allotment.online, first_cpus(cores, {allotment.allowed}));
  if (rest.empty()) return {.note = "It needs every CPU here, so run the other programs elsewhere, or later."};
  if (neighbours.empty()) return {"Move them to other CPUs; top shows their PIDs.", move_line(rest, "PID")};
  const auto line = [&](const Neighbour& neighbour) { return move_line(rest, std::to_string(neighbour.pid)); };
  return {"Move them to other CPUs; another user's need sudo.", joined(mapped(neighbours, line), "\n")};
}

/// A request is a pod's share of a busy node. A limit would only cap it.
Fix pod_share(const Allotment& allotment, int cores) {
  if (allotment.quota) return pod_cores(std::max(cores, static_cast<int>(std::ceil(*allotment.quota))));
  // It then sees all of the node's shared CPUs, and a request for so many would never be scheduled.
  return {
      .note = fmt::format(
          "Raise the pod's CPU request, which is its share of a busy node, to {} or more. Set no CPU limit.", cores)};
}

}  // namespace

Fix quota_fix(const Allotment& allotment, int cores) {
  cores = std::max(cores, static_cast<int>(std::floor(allotment.quota.value_or(0))) + 1);
  if (allotment.quota_set_inside) return cgroup_quota(allotment, cores);
  switch (allotment.launcher) {
    case Launcher::docker: {
      // Docker refuses more CPUs than the machine has, and whichever option the container was not started with.
      const int cpus = allotment.online.empty() ? cores : std::min(cores, count_of(allotment.online));
      return {on_the_host,
              container_update(allotment, fmt::format("--cpus {}", cpus)) + " || " +
                  container_update(allotment, fmt::format("--cpu-quota {}", allotment.quota_period * cores / 1us))};
    }
    case Launcher::podman:
      return {on_the_host, container_update(allotment, fmt::format("--cpus {}", cores))};
    case Launcher::kubernetes:
      return pod_cores(cores);
    case Launcher::slurm:
      return slurm_cores(allotment, cores);
    case Launcher::shell:
      break;
  }
  return cgroup_quota(allotment, cores);
}

Fix cores_fix(const Allotment& allotment, int cores, const CpuSet& near) {
  cores = std::max(cores, count_of(allotment.allowed));
  const CpuSet& reach = within_reach(allotment);
  if (cores <= count_of(reach))
    return start_on(first_cpus(cores, {allotment.allowed, intersection(near, reach), reach}));
  if (cores > count_of(allotment.online))
    return {.note = fmt::format("That takes a machine with {}.", counted(cores, "CPU"))};
  const CpuSet wider = first_cpus(cores, {reach, near, allotment.online});
  switch (allotment.launcher) {
    case Launcher::docker:
    case Launcher::podman:
      return container_cpus(allotment, wider);
    case Launcher::kubernetes:
      return pod_cores(std::max(cores, static_cast<int>(std::ceil(allotment.quota.value_or(0)))));
    case Launcher::slurm:
      return slurm_cores(allotment, cores);
    case Launcher::shell:
      break;
  }
  return outside_cpuset(wider);
}

// New memory comes from the node that a thread runs on, so numactl, which containers forbid, would add nothing.
Fix locality_fix(const Allotment& allotment, const CpuSet& near) {
  const CpuSet cpus = near_within_reach(allotment, near);
  return cpus.empty() ? ask_for_near_cpus(allotment, near) : start_on(cpus);
}

Fix move_fix(const Allotment& allotment, const CpuSet& near, pid_t process) {
  const CpuSet cpus = near_within_reach(allotment, near);
  return cpus.empty() ? ask_for_near_cpus(allotment, near) : Fix{.lines = move_line(cpus, std::to_string(process))};
}

Fix neighbours_fix(const Allotment& allotment, int cores, std::span<const Neighbour> neighbours) {
  if (!neighbours.empty() && std::ranges::all_of(neighbours, &Neighbour::same_group)) {
    // A nice value belongs to a thread.
    std::string line = "renice 19 -p";
    for (const Neighbour& neighbour : neighbours) line += fmt::format(" $(command ls /proc/{}/task)", neighbour.pid);
    return {"Have them give way; only root can undo this.", line};
  }
  switch (allotment.launcher) {
    case Launcher::docker:
    case Launcher::podman:
      return {"If they are in other containers, run this on the host, for the job's container.",
              container_update(allotment, fmt::format("--cpu-shares {}", most_cpu_shares))};
    case Launcher::kubernetes:
      return pod_share(allotment, cores);
    case Launcher::slurm:
      return batch_option("--exclusive");
    case Launcher::shell:
      break;
  }
  return move_away(allotment, cores, neighbours);
}

Fix nice_fix() {
  return {"Start the load from the job's own shell, or nice has no effect.", "nice -n 19 OTHER_COMMAND"};
}

}  // namespace hostpace
