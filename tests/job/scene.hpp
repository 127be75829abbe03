// A profile of a job, made up for a test.
#pragma once

#include "findings/job_findings.hpp"

namespace hostpace::test {

/// One second of a job on 16 CPUs. Each rank makes ten steps, spins while it waits, and has a card of its own.
struct Scene {
  JobProfile profile{.was_steady = true};
  Observation& seen = profile.usual.seen;

  explicit Scene(int cpus = 16) {
    for (int cpu = 0; cpu < cpus; ++cpu) seen.allowed.insert(cpu);
    profile.around.allotment.allowed = profile.around.allotment.cpuset = profile.around.allotment.online = seen.allowed;
  }

  void process(pid_t id, pid_t parent, double ran, double queued) {
    const Activity activity{.id = id, .cpu_cores = ran, .queued = queued, .allowed = seen.allowed};
    seen.processes.push_back({activity, parent, 1, {{activity}}});
  }

  /// Shares of the time.
  Rank& rank(double busy, double waiting, double ran = 1, double queued = 0) {
    const auto id = static_cast<pid_t>(100 * (profile.usual.ranks.size() + 1));
    process(id, 1, ran, queued);
    const std::string bus_id = std::to_string(id);
    profile.around.cards[bus_id];
    return profile.usual.ranks.emplace_back(
        Rank{{.process = id,
              .length = 1s,
              .steps = 10,
              .launches = 1000,
              .waits = 10,
              .waited = waiting * 1s,
              .waiting_cpu = ran / (ran + queued),
              .threads = {id}},
             {{bus_id, {.method = BusyMethod::trace, .kernels = busy * 0.1s, .kernel_count = 100}}}});
  }

  void loaders(int count, double ran, double queued) {
    const pid_t rank = profile.usual.ranks.back().counts.process;
    for (int loader = 1; loader <= count; ++loader) process(rank + loader, rank, ran, queued);
  }

  /// Threads of the latest process, which follow its others in their ids.
  void threads(int count, double ran, double queued = 0, std::optional<PoolPart> pool = {}) {
    ProcessActivity& own = seen.processes.back();
    for (int thread = 0; thread < count; ++thread) {
      const pid_t id = own.threads.back().id + 1;
      own.threads.push_back({{.id = id, .cpu_cores = ran, .queued = queued, .allowed = seen.allowed}, {}, pool});
    }
    own.cpu_cores += count * ran;
    own.queued = own.queued.value_or(0) + count * queued;
  }

  std::string cause() {
    profile.time = job_time(profile.usual);
    return name_of(cause_of(profile));
  }

  std::string advice() {
    cause();
    std::string text;
    for (const Finding& finding : job_advice(profile, {})) text += finding.text + " " + finding.fix + "\n";
    return text;
  }
};

}  // namespace hostpace::test
