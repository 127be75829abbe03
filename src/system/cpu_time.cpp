#include "system/cpu_time.hpp"

#include <unistd.h>

#include <ctime>

#include "input/words.hpp"

namespace hostpace {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

/// The kernel's encoding of a thread's CPU clock; libc offers it only for threads that we started ourselves.
clockid_t clock_of_thread(pid_t thread) {
  constexpr unsigned per_thread_scheduler_clock = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | per_thread_scheduler_clock);
}

}  // namespace

Duration proc_tick() { return Duration{1s} / sysconf(_SC_CLK_TCK); }

std::map<int, Duration> idle_times(const SystemFiles& files) {
  std::map<int, Duration> idle;
  for (const std::string& line : split(files.read("/proc/stat"), '\n')) {
    if (!line.starts_with("cpu")) break;
    // "cpuN user nice system idle iowait ..."; the first line is the total, with no number.
    const auto fields = words_of(line);
    if (fields.size() < 6 || fields[0] == "cpu") continue;
    // A sandbox such as gVisor counts nothing, which must not read as a CPU that is never idle.
    if (fields[1] == "0" && fields[3] == "0" && fields[4] == "0") continue;
    idle[std::stoi(fields[0].substr(3))] = (std::stoll(fields[4]) + std::stoll(fields[5])) * proc_tick();
  }
  return idle;
}

std::optional<Duration> idle_time(const SystemFiles& files, const CpuSet& cpus) {
  const auto all = idle_times(files);
  Duration idle{};
  for (const int cpu : cpus) {
    if (!all.contains(cpu)) return std::nullopt;
    idle += all.at(cpu);
  }
  return idle;
}

std::vector<pid_t> task_ids(const SystemFiles& files, const std::filesystem::path& folder) {
  std::vector<pid_t> ids;
  for (const std::string& name : files.list(folder)) {
    if (std::isdigit(static_cast<unsigned char>(name[0])) != 0) ids.push_back(std::stoi(name));
  }
  return ids;
}

std::optional<TaskStat> task_stat(const SystemFiles& files, const std::filesystem::path& folder) {
  const std::string text = files.read(folder / "stat");
  // The name may hold spaces and brackets of its own.
  const auto open = text.find('(');
  const auto close = text.rfind(')');
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const auto fields = words_of(text.substr(close + 1));
  // proc(5) numbers the state 3.
  constexpr std::size_t first = 3;
  if (fields.size() + first <= 39) return std::nullopt;
  const auto field = [&](std::size_t number) { return std::stoll(fields[number - first]); };
  return TaskStat{.id = std::stoi(text),
                  .name = text.substr(open + 1, close - open - 1),
                  .state = fields[0][0],
                  .parent = static_cast<pid_t>(field(4)),
                  .user_time = field(14) * proc_tick(),
                  .system_time = field(15) * proc_tick(),
                  .children_time = (field(16) + field(17)) * proc_tick(),
                  .last_cpu = static_cast<int>(field(39))};
}

std::vector<TaskStat> process_trees(const SystemFiles& files, const std::set<pid_t>& roots) {
  std::map<pid_t, TaskStat> all;
  for (const pid_t id : task_ids(files, "/proc")) {
    if (auto stat = task_stat(files, "/proc/" + std::to_string(id))) all.emplace(id, std::move(*stat));
  }
  const auto descends_from_root = [&](const TaskStat& process) {
    for (auto elder = all.find(process.parent); elder != all.end(); elder = all.find(elder->second.parent)) {
      if (roots.contains(elder->first)) return true;
    }
    return false;
  };
  std::vector<TaskStat> tree;
  std::multimap<pid_t, const TaskStat*> by_parent;
  for (const auto& [id, stat] : all) {
    if (roots.contains(id) && !descends_from_root(stat)) tree.push_back(stat);
    by_parent.emplace(stat.parent, &stat);
  }
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const auto [first, last] = by_parent.equal_range(tree[next].id);
    for (auto child = first; child != last; ++child) tree.push_back(*child->second);
  }
  return tree;
}

Duration thread_cpu_time(pthread_t thread) {
  clockid_t clock{};
  return pthread_getcpuclockid(thread, &clock) == 0 ? read_clock(clock) : Duration{};
}

Duration process_cpu_time(pid_t process) {
  clockid_t clock{};
  return clock_getcpuclockid(process, &clock) == 0 ? read_clock(clock) : Duration{};
}

Duration own_cpu_time() {
  // The process's clock lags for threads that are running, until their own clocks are read.
  for (const std::string& thread : SystemFiles{}.list("/proc/self/task"))
    read_clock(clock_of_thread(std::stoi(thread)));
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace hostpace
