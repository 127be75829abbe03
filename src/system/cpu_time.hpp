// Where CPU time went, from /proc and from the kernel's exact CPU clocks.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "input/units.hpp"
#include "system/cpu_set.hpp"
#include "system/system_files.hpp"

namespace hostpace {

/// The step in which /proc counts CPU time; usually 10 ms.
Duration proc_tick();

/// How long each CPU has been idle.
std::map<int, Duration> idle_times(const SystemFiles& files);
/// How long these CPUs have been idle, summed. Unset if /proc/stat lacks one of them.
std::optional<Duration> idle_time(const SystemFiles& files, const CpuSet& cpus);

struct TaskStat {
  pid_t id = 0;
  std::string name;
  char state = '?';
  pid_t parent = 0;
  Duration user_time{};
  Duration system_time{};
  Duration children_time{};  ///< Of the children that it has waited for.
  int last_cpu = 0;
};

/// The processes in /proc, or the threads in a process's `task` folder.
std::vector<pid_t> task_ids(const SystemFiles& files, const std::filesystem::path& folder);

/// Reads the `stat` file in a process's or thread's folder. Unset once it has gone.
std::optional<TaskStat> task_stat(const SystemFiles& files, const std::filesystem::path& folder);

/// These processes and all their descendants, each after its parent.
std::vector<TaskStat> process_trees(const SystemFiles& files, const std::set<pid_t>& roots);
inline std::vector<TaskStat> process_tree(const SystemFiles& files, pid_t root) { return process_trees(files, {root}); }

Duration thread_cpu_time(pthread_t thread);
/// Its running threads may each be up to a tick behind.
Duration process_cpu_time(pid_t process);
/// Exact, including threads that have ended.
Duration own_cpu_time();

}  // namespace hostpace
