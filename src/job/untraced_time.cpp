#include "job/untraced_time.hpp"

#include <algorithm>

#include "job/card_steps.hpp"
#include "system/nvml.hpp"

namespace hostpace {
namespace {

constexpr Duration shortest_timing = 300ms;
constexpr int least_timed_steps = 4;
constexpr Duration patience_for_timing = 10s;
constexpr int most_timings = 3;
// The link to assume where NVML gives none.
constexpr Link usual_link{4, 16};

/// NVML counts an exchange that waits for a slower rank as use. Ranks do the same work, so the least use is the work.
void find_waits_for_peers(std::vector<Rank>& ranks) {
  std::vector<GpuTime*> exchanging;
  for (Rank& rank : ranks) {
    for (auto& [bus_id, time] : rank.cards) {
      if (time.method >= BusyMethod::nvml && rank.counts.exchanges > 0) exchanging.push_back(&time);
    }
  }
  if (exchanging.empty()) return;
  const Seconds work = std::ranges::min(exchanging, {}, &GpuTime::kernels)->kernels;
  for (GpuTime* time : exchanging) time->exchanges = std::exchange(time->kernels, work) - work;
}

/// A rank's part of NVML's use. Ranks that share a card are taken to have steps that are alike.
std::optional<double> use_by(const Rank& rank, const std::string& bus_id, const JobWindow& usual) {
  if (!usual.utilisation.contains(bus_id)) return std::nullopt;
  const double steps_on_card =
      sum_of(usual.ranks, [&](const Rank& one) { return one.cards.contains(bus_id) ? one.counts.rate() : 0; });
  return usual.utilisation.at(bus_id) * rank.counts.rate() / steps_on_card;
}

/// Events are read in a later call on their card. A card that had less than a call in each step may get no other.
bool has_timings_to_come(const CallLog& log) {
  return std::ranges::any_of(log.unread_timings, [&](const auto& unread) {
    return unread.second >= least_timed_steps - 1 ||
           std::ranges::count(log.timed, unread.first, &preload::Event::thread) > 0;
  });
}

/// Unset if other work came meanwhile; otherwise when it began.
std::optional<Duration> time_some_steps(const JobWindow& usual, JobObserver& observer) {
  const int steps = steps_to_see(observer, least_timed_steps);
  const Duration limit = time_of_steps(usual, steps) * 2 + patience_for_timing;
  const Duration start = monotonic_now();
  observer.record().time_work(true);
  if (observer.await_more_steps(steps, limit)) observer.pause(start + shortest_timing - monotonic_now());
  observer.record().time_work(false);
  const bool is_spoilt = observer.met_other_work_since(start, usual);
  await_ranks(observer, usual, limit, std::not_fn(has_timings_to_come));
  return is_spoilt ? std::nullopt : std::optional{start};
}

std::string time_with_events(JobWindow& usual, JobObserver& observer) {
  auto start = time_some_steps(usual, observer);
  // A window sits the other work out.
  for (int timings = 1; !start && timings < most_timings && observer.window(shortest_timing); ++timings)
    start = time_some_steps(usual, observer);
  if (!start) return "its usual steps did not go on for long enough";

  std::string why_not;
  for (Rank& rank : usual.ranks) {
    const bool shares_card = std::ranges::any_of(usual.ranks, [&](const Rank& other) {
      return &other != &rank && other.cards.contains(rank.cards.begin()->first);
    });
    bool failed = false;
    const auto timed = cards_seen(observer, rank, *start, [&](const CallLog& log, auto times, const auto& pattern) {
      failed = log.timing_failed;
      auto devices = gpu_time_from_events(failed ? Events{} : log.timed, times, pattern, shares_card);
      std::erase_if(devices, [&](const auto& device) { return log.unread_timings.contains(device.first); });
      return devices;
    });
    if (timed.empty()) why_not = failed ? "the driver refused them" : "no whole step could be timed";
    for (const auto& [bus_id, time] : timed) {
      const auto use = use_by(rank, bus_id, usual);
      rank.cards[bus_id] = use ? within_use(time, Seconds{*use / rank.counts.rate()}) : time;
    }
  }
  return why_not;
}

}  // namespace

std::string add_gpu_time(JobWindow& usual, JobObserver& observer) {
  // Several GPUs may exchange by calls that are not counted, such as NCCL's sends.
  bool needs_events = usual.ranks.size() > 1 || usual.ranks.front().cards.size() > 1;
  for (Rank& rank : usual.ranks) {
    for (auto& [bus_id, time] : rank.cards) {
      const auto card = NvmlCard::find(bus_id);
      time = gpu_time_estimated(rank.counts, use_by(rank, bus_id, usual),
                                copy_gbps((card ? card->best_link() : std::nullopt).value_or(usual_link)));
      needs_events = needs_events || is_in_doubt(time, rank.counts);
    }
  }
  std::string why_no_events = needs_events && !observer.patterns().empty() ? time_with_events(usual, observer) : "";
  find_waits_for_peers(usual.ranks);
  return why_no_events;
}

}  // namespace hostpace
