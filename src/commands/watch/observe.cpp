// Watching a real job, and its cards.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "commands/watch/watched.hpp"
#include "job/sampler.hpp"
#include "output/progress.hpp"
#include "system/interrupt.hpp"
#include "system/nvml.hpp"

namespace hostpace {
namespace {

// NVML renews its utilisation every 1/6 s to 1 s.
constexpr Duration sample_interval = 200ms;

/// In a container NVML may give the ids that processes have outside it. With one card, that leaves no doubt.
void find_ranks(Watched& watched, const std::map<std::string, NvmlCard>& cards) {
  std::map<pid_t, std::set<std::string>> listed;
  for (const auto& [bus_id, card] : cards) {
    for (const unsigned id : card.compute_processes().value_or(std::vector<unsigned>{}))
      listed[static_cast<pid_t>(id)].insert(bus_id);
  }
  const auto with_cuda = processes_with_cuda({}, watched.seen);
  for (const ProcessActivity& process : watched.seen.processes) {
    if (listed.contains(process.id)) watched.ranks.push_back({process.id, listed[process.id]});
  }
  if (!watched.ranks.empty()) return;

  for (const pid_t id : with_cuda) {
    watched.ranks.push_back({id});
    if (cards.size() == 1) watched.ranks.back().cards = {cards.begin()->first};
  }
  watched.why_no_cards = cards.empty()       ? "NVML shows no GPU here"
                         : with_cuda.empty() ? "NVML lists it on no GPU"
                                             : "NVML does not say which card it uses, as happens in containers";
  if (watched.ranks.empty()) watched.ranks = topmost_busy(watched.seen);
}

}  // namespace

std::vector<pid_t> processes_with_cuda(const SystemFiles& files, const Observation& seen) {
  // The driver starts this thread with the first context. A launcher only loads the library, and a forked loader
  // inherits it, but neither has the thread.
  std::vector<pid_t> with_context;
  std::map<pid_t, std::string> with_library;
  for (const ProcessActivity& process : seen.processes) {
    const std::filesystem::path folder = fmt::format("/proc/{}", process.id);
    const auto is_drivers = [&](pid_t thread) {
      return files.read(folder / "task" / std::to_string(thread) / "comm").starts_with("cuda-EvtHandlr");
    };
    if (std::ranges::any_of(task_ids(files, folder / "task"), is_drivers)) with_context.push_back(process.id);
    if (files.read(folder / "maps").find("/libcuda.so") != std::string::npos)
      with_library[process.id] = files.read(folder / "cmdline");
  }
  if (!with_context.empty()) return with_context;

  std::vector<pid_t> found;
  for (const auto& [id, command] : with_library) {
    const ProcessActivity& process = *seen.find(id);
    const bool is_forked = with_library.contains(process.parent) && with_library[process.parent] == command;
    if (!is_forked && process.demand() > 0) found.push_back(id);
  }
  return found;
}

Watched observe(pid_t id, Duration length) {
  // Starting NVML takes a while, and CPU time, so it comes before the first sample.
  std::map<std::string, NvmlCard> cards;
  for (const NvmlCard& card : NvmlCard::all()) cards.emplace(card.bus_id().value_or(""), card);
  const InterruptGuard guard;
  TreeSampler sampler{{}, id};
  const Duration start = monotonic_now();
  sampler.sample({});
  std::map<std::string, UseSamples> use;
  ProgressBar progress{length};
  for (Duration elapsed{}; elapsed < length && !interrupted(); progress.tick()) {
    std::this_thread::sleep_for(std::min(sample_interval, length - elapsed));
    elapsed = monotonic_now() - start;
    if (!sampler.sample(elapsed)) break;
    for (const auto& [bus_id, card] : cards) use[bus_id].merge(card.recent_use());
  }

  Watched watched{sampler.observation()};
  find_ranks(watched, cards);
  std::map<std::string, int> users;
  for (const WatchedRank& rank : watched.ranks) {
    for (const std::string& bus_id : rank.cards) {
      ++users[bus_id];
      if (const auto share = mean_use(use[bus_id], start - sample_interval, monotonic_now()))
        watched.utilisation[bus_id] = *share;
    }
  }
  watched.around = surroundings_of(Host{}, watched.seen, watched.ranks.front().id, users);
  return watched;
}

}  // namespace hostpace
