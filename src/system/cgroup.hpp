// The limits on a process: cgroup v1 or v2, its ancestors included.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/units.hpp"
#include "system/system_files.hpp"

namespace hostpace {

struct Cgroup {
  std::filesystem::path folder;
  bool unified = true;  ///< Version 2.
};

/// The cgroup of a process ("self", or its id) for one controller, then each ancestor that can be seen from here.
std::vector<Cgroup> cgroups_of(const SystemFiles& files, std::string_view controller, const std::string& process);
std::vector<Cgroup> cpu_cgroups(const SystemFiles& files, const std::string& process = "self");

/// In cores; unset when the cgroup has no limit of its own.
std::optional<double> quota_of(const SystemFiles& files, const Cgroup& cgroup);
Duration quota_period_of(const SystemFiles& files, const Cgroup& cgroup);
/// The tightest limit among them.
std::optional<double> quota_in_force(const SystemFiles& files, const std::vector<Cgroup>& cgroups);
/// How many CPUs to count on: those allowed, or fewer under a quota.
int cpu_budget(int allowed_cpus, std::optional<double> quota);

/// What this process could still take: the least that the machine and each of its cgroups have left, cache included.
std::optional<Bytes> free_memory(const SystemFiles& files);

struct Throttling {
  std::int64_t periods = 0;
  std::int64_t throttled_periods = 0;
};
/// The counters of each cgroup that has a limit. A child's do not show what its ancestors did to it.
std::vector<Throttling> throttling(const SystemFiles& files, const std::vector<Cgroup>& cgroups);
/// The share of periods in which the worst of them ran out. Unset without a limit.
std::optional<double> throttled_share(const std::vector<Throttling>& before, const std::vector<Throttling>& after);

}  // namespace hostpace
