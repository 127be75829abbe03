#include "job/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "job/tracing.hpp"
#include "job/untraced_time.hpp"
#include "system/nvml.hpp"

namespace hostpace {
namespace {

// Taken first, in case the job ends before the whole window does.
constexpr Duration first_glance = 300ms;
// NVML's samples come every 1/6 s to 1 s.
constexpr Duration patience_for_nvml = 1100ms;

std::map<std::string, int> users_of(const JobWindow& window) {
  std::map<std::string, int> users;
  for (const Rank& rank : window.ranks) {
    for (const auto& [bus_id, time] : rank.cards) ++users[bus_id];
  }
  return users;
}

/// Over the window's whole steps. The sample that covers their end is waited for, up to `patience`.
void add_utilisation(JobWindow& window, JobObserver& observer, Duration patience) {
  const StepCounts& first = window.ranks.front().counts;
  const Seconds end = first.start + first.length;
  for (const auto& [bus_id, ranks] : users_of(window)) {
    const auto card = NvmlCard::find(bus_id);
    if (!card) continue;
    UseSamples use = card->recent_use();
    while (!use.empty() && use.rbegin()->first < end && monotonic_now() < end + patience && observer.tick())
      use = card->recent_use();
    if (const auto share = mean_use(use, first.start, end)) window.utilisation[bus_id] = *share;
  }
}

}  // namespace

JobSurroundings surroundings_of(const Host& host, const Observation& seen, pid_t rank,
                                const std::map<std::string, int>& users) {
  const SystemFiles files;
  const std::string maps = files.read(fmt::format("/proc/{}/maps", rank));
  const auto has = [&](const char* library) { return maps.find(library) != std::string::npos; };
  JobSurroundings around{.allotment = allotment_of(files, maps.empty() ? "self" : std::to_string(rank)),
                         .language = language_of(maps),
                         .uses_pytorch = has("/libtorch_python"),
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
    const auto present = static_cast<int>(nvml->compute_processes().value_or(std::vector<unsigned>{}).size());
    card.other_processes = std::max(nvml->busy_processes(seen.length).value_or(present) - ranks, 0);
  }
  return around;
}

std::optional<JobProfile> survey_job(const Host& host, JobObserver& observer, Duration length,
                                     const std::function<void()>& once_steady) {
  std::optional<JobProfile> profile;
  const auto take = [&](JobWindow window, Duration patience = {}) {
    const auto around = surroundings_of(host, window.seen, window.ranks.front().counts.process, users_of(window));
    add_utilisation(window, observer, patience);
    profile = {std::move(window), around, observer.was_steady()};
    profile->binds_itself = around.allotment.allowed.size() < host.allowed().size();
  };
  while (observer.await_steps()) {
    once_steady();
    if (auto glance = observer.window(std::min(first_glance, length))) {
      take(std::move(*glance));
      if (auto whole = observer.window(length, loader_cycle(profile->usual)))
        take(std::move(*whole), patience_for_nvml);
    }
    if (!observer.has_changed()) break;
  }
  if (auto past = profile ? std::nullopt : past_steps(observer.record())) {
    take(std::move(*past));
    profile->was_brief = true;
  }
  if (profile) profile->why_no_events = add_gpu_time(profile->usual, observer);
  return profile;
}

void complete_profile(JobProfile& profile, JobObserver& observer, bool may_trace) {
  profile.why_no_trace = may_trace ? trace_gpu_time(profile.usual, observer) : "that is done only under --stop";
  profile.windows_set_aside = observer.windows_set_aside();
  profile.time = job_time(profile.usual);
}

bool may_have_pool(const JobProfile& profile) {
  const Loaders& loaders = profile.time.ranks.front().loaders;
  return profile.around.uses_openmp && loaders.count > 1 && !loaders.are_processes;
}

bool has_spinning_pool(const JobProfile& profile) {
  return std::ranges::any_of(profile.time.ranks, [](const RankTime& rank) { return rank.loaders.pool.spins(); });
}

std::string spinning_remark(const JobProfile& profile) {
  if (!has_spinning_pool(profile)) return "";
  return fmt::format(
      "OpenMP's threads took {} cores to spin, which does not count as work; where cores are shared, "
      "OMP_NUM_THREADS=1 or OMP_WAIT_POLICY=passive avoids that",
      rounded(sum_of(profile.time.ranks, [](const RankTime& rank) { return rank.loaders.pool.spinning_cores; })));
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
