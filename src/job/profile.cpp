#include "job/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "job/tracing.hpp"

namespace hostpace {
namespace {

// Taken first, in case the job ends before the whole window does.
constexpr Duration first_glance = 300ms;
// Steps that come in few bursts are looked at for longer: NVML sees only a part of the time.
constexpr int least_bursts = 20;
constexpr int bursty_factor = 3;

std::map<std::string, int> users_of(const JobWindow& window) {
  std::map<std::string, int> users;
  for (const Rank& rank : window.ranks) {
    for (const auto& [bus_id, time] : rank.cards) ++users[bus_id];
  }
  return users;
}

}  // namespace

JobSurroundings surroundings_of(const Host& host, const Observation& seen, pid_t rank,
                                const std::map<std::string, int>& users) {
  const SystemFiles files;
  const std::string maps = files.read(fmt::format("/proc/{}/maps", rank));
  const auto has = [&](const char* library) { return maps.find(library) != std::string::npos; };
  JobSurroundings around{.allotment = allotment_of(files, maps.empty() ? "self" : std::to_string(rank)),
                         .uses_pytorch = has("/libtorch"),
                         .uses_openmp = has("/libgomp") || has("/libomp") || has("/libiomp") || has("openblas")};
  if (!seen.allowed.empty()) around.allotment.allowed = seen.allowed;
  for (const OtherProgram& other : seen.neighbours)
    around.shares_group[other.id] = share_scheduling_group(files, rank, other.id);
  for (const auto& [bus_id, ranks] : users) {
    JobCard& card = around.cards[bus_id] = {.near = host.near(bus_id)};
    const auto nvml = NvmlCard::find(bus_id);
    if (!nvml) continue;
    card.name = nvml->name().value_or("");
    card.link = nvml->best_link();
    const auto processes = nvml->compute_processes().value_or(std::vector<unsigned>{});
    card.other_processes = std::max(static_cast<int>(processes.size()) - ranks, 0);
  }
  return around;
}

std::optional<JobProfile> survey_job(const Host& host, JobObserver& observer, Duration length,
                                     const std::function<void()>& once_steady) {
  std::optional<JobProfile> profile;
  const auto take = [&](JobWindow window) {
    const auto around = surroundings_of(host, window.seen, window.ranks.front().counts.process, users_of(window));
    profile = {std::move(window), around, observer.was_steady()};
  };
  while (observer.await_steps()) {
    once_steady();
    if (auto glance = observer.window(std::min(first_glance, length))) {
      take(std::move(*glance));
      if (auto whole = observer.window(length, loader_cycle(profile->usual))) take(std::move(*whole));
      const StepCounts& counts = profile->usual.ranks.front().counts;
      const bool is_bursty =
          counts.longest_step > counts.median_step * 2 && counts.longest_step * least_bursts > counts.length;
      auto longer = is_bursty && !observer.has_changed()
                        ? observer.window(length * bursty_factor, loader_cycle(profile->usual))
                        : std::nullopt;
      if (longer) take(std::move(*longer));
    }
    if (!observer.has_changed()) break;
  }
  if (auto past = profile ? std::nullopt : past_steps(observer.record())) {
    take(std::move(*past));
    profile->was_brief = true;
  }
  return profile;
}

void complete_profile(JobProfile& profile, JobObserver& observer, bool may_trace) {
  profile.why_no_trace = add_gpu_time(profile.usual, observer, may_trace);
  profile.windows_set_aside = observer.windows_set_aside();
  profile.time = job_time(profile.usual);
}

int loader_cycle(const JobWindow& window) {
  const StepCounts& first = window.ranks.front().counts;
  return std::max(loaders_of(window.seen, first.process, window.rank_ids(), first.threads).count, 1);
}

BusyMethod busy_method(const JobWindow& window) {
  BusyMethod least = BusyMethod::trace;
  for (const Rank& rank : window.ranks) {
    for (const auto& [bus_id, time] : rank.cards) least = std::max(least, time.method);
  }
  return least;
}

Source source_of(const JobWindow& window) {
  const bool shared = std::ranges::any_of(users_of(window), [](const auto& card) { return card.second > 1; });
  return shared ? Source::shared_card : Source::measured;
}

}  // namespace hostpace
