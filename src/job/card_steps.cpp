#include "job/card_steps.hpp"

#include <algorithm>

namespace hostpace {
namespace {

constexpr int cycles_to_see = 4;

}  // namespace

int steps_to_see(const JobObserver& observer, int least) {
  for (const auto& [id, pattern] : observer.patterns()) least = std::max(least, pattern.cycle * cycles_to_see);
  return least;
}

Duration time_of_steps(const JobWindow& usual, int steps) {
  Seconds longest{};
  for (const Rank& rank : usual.ranks) longest = std::max(longest, rank.counts.length * steps / rank.counts.steps);
  return std::chrono::round<Duration>(longest);
}

void await_ranks(JobObserver& observer, const JobWindow& usual, Duration limit,
                 const std::function<bool(const CallLog&)>& is_through) {
  const auto& logs = observer.record().logs();
  const auto is_over = [&](const Rank& rank) {
    const auto log = logs.find(rank.counts.process);
    return log == logs.end() || log->second.ended || is_through(log->second);
  };
  const Duration give_up = monotonic_now() + limit;
  while (observer.tick() && !std::ranges::all_of(usual.ranks, is_over) && monotonic_now() < give_up) {
  }
}

std::map<std::string, GpuTime> cards_seen(const JobObserver& observer, const Rank& rank, Duration since,
                                          const FindGpuTime& find) {
  const auto log = observer.record().logs().find(rank.counts.process);
  const auto pattern = observer.patterns().find(rank.counts.process);
  std::map<std::string, GpuTime> cards;
  if (log == observer.record().logs().end() || pattern == observer.patterns().end()) return cards;
  const auto times = step_times(log->second.calls, pattern->second, since);
  for (const auto& [device, time] : find(log->second, times, pattern->second)) {
    if (log->second.bus_ids.contains(device)) cards[log->second.bus_ids.at(device)] = time;
  }
  return cards;
}

}  // namespace hostpace
