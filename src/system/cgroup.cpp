#include "system/cgroup.hpp"

#include <algorithm>
#include <cmath>

#include "input/words.hpp"

namespace hostpace {
namespace {

bool lists(const std::string& controllers, std::string_view controller) {
  const auto names = split(controllers, ',');
  return std::ranges::find(names, controller) != names.end();
}

/// From lines of "id:controllers:path". A version 1 controller is the one in force on a machine that has both.
std::optional<Cgroup> membership(const SystemFiles& files, std::string_view controller, const std::string& process) {
  std::optional<Cgroup> found;
  for (const std::string& line : split(files.read("/proc/" + process + "/cgroup"), '\n')) {
    const auto parts = split(line, ':');
    if (parts.size() < 3) continue;
    const std::string path = line.substr(parts[0].size() + parts[1].size() + 2);
    if (lists(parts[1], controller)) return Cgroup{path, false};
    if (parts[1].empty()) found = Cgroup{path, true};
  }
  return found;
}

/// The quota and its period, in microseconds.
std::vector<std::string> quota_words(const SystemFiles& files, const Cgroup& cgroup) {
  return words_of(cgroup.unified ? files.read(cgroup.folder / "cpu.max")
                                 : files.read(cgroup.folder / "cpu.cfs_quota_us") + " " +
                                       files.read(cgroup.folder / "cpu.cfs_period_us"));
}

/// What a cgroup holds, less the cache of files, which the kernel gives up first.
std::int64_t memory_held(const SystemFiles& files, const Cgroup& cgroup) {
  auto held = files.number(cgroup.folder / (cgroup.unified ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
  for (const std::string cache : {"active_file", "inactive_file"})
    held -= files.field(cgroup.folder / "memory.stat", cgroup.unified ? cache : "total_" + cache).value_or(0);
  return std::max<std::int64_t>(held, 0);
}

}  // namespace

std::vector<Cgroup> cgroups_of(const SystemFiles& files, std::string_view controller, const std::string& process) {
  const auto member = membership(files, controller, process);
  if (!member) return {};
  for (const std::string& line : split(files.read("/proc/self/mountinfo"), '\n')) {
    // proc(5): the mount's root is field 4 and its place field 5; after "-" come the type, source and options.
    const auto fields = words_of(line);
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    if (member->unified ? dash[1] != "cgroup2" : dash[1] != "cgroup" || !lists(dash[3], controller)) continue;
    // A container mounts only its own part of the tree.
    const auto below = member->folder.lexically_relative(fields[3]);
    if (below.empty() || *below.begin() == "..") continue;

    std::vector<Cgroup> chain{{fields[4], member->unified}};
    for (const auto& name : below) {
      if (name != ".") chain.insert(chain.begin(), {chain.front().folder / name, member->unified});
    }
    return chain;
  }
  return {};
}

std::vector<Cgroup> cpu_cgroups(const SystemFiles& files, const std::string& process) {
  return cgroups_of(files, "cpu", process);
}

std::optional<double> quota_of(const SystemFiles& files, const Cgroup& cgroup) {
  const auto limit = quota_words(files, cgroup);
  if (limit.size() != 2 || limit[0] == "max" || limit[0] == "-1") return std::nullopt;
  return std::stod(limit[0]) / std::stod(limit[1]);
}

Duration quota_period_of(const SystemFiles& files, const Cgroup& cgroup) {
  return std::stoll(quota_words(files, cgroup).at(1)) * 1us;
}

std::optional<double> quota_in_force(const SystemFiles& files, const std::vector<Cgroup>& cgroups) {
  std::optional<double> tightest;
  for (const Cgroup& cgroup : cgroups) {
    if (const auto quota = quota_of(files, cgroup); quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

int cpu_budget(int allowed_cpus, std::optional<double> quota) {
  return quota ? std::clamp(static_cast<int>(std::floor(*quota)), 1, allowed_cpus) : allowed_cpus;
}

std::optional<Bytes> free_memory(const SystemFiles& files) {
  std::vector<std::int64_t> left;
  if (const auto kib = files.field("/proc/meminfo", "MemAvailable:")) left.push_back(*kib * 1024);
  for (const Cgroup& cgroup : cgroups_of(files, "memory", "self")) {
    // Past memory.high, a process is stalled, though not killed.
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (const auto limit = files.number(cgroup.folder / file)) left.push_back(*limit - memory_held(files, cgroup));
    }
  }
  if (left.empty()) return std::nullopt;
  return Bytes{static_cast<std::uint64_t>(std::max<std::int64_t>(std::ranges::min(left), 0))};
}

std::vector<Throttling> throttling(const SystemFiles& files, const std::vector<Cgroup>& cgroups) {
  std::vector<Throttling> all;
  for (const Cgroup& cgroup : cgroups) {
    if (!quota_of(files, cgroup)) continue;
    const auto counter = [&](std::string_view key) { return files.field(cgroup.folder / "cpu.stat", key).value_or(0); };
    all.push_back({counter("nr_periods"), counter("nr_throttled")});
  }
  return all;
}

std::optional<double> throttled_share(const std::vector<Throttling>& before, const std::vector<Throttling>& after) {
  std::optional<double> worst;
  for (std::size_t index = 0; index < std::min(before.size(), after.size()); ++index) {
    const auto periods = std::max<std::int64_t>(after[index].periods - before[index].periods, 1);
    const auto throttled = after[index].throttled_periods - before[index].throttled_periods;
    worst = std::max(worst.value_or(0), std::min(static_cast<double>(throttled) / static_cast<double>(periods), 1.0));
  }
  return worst;
}

}  // namespace hostpace
