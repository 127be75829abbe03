#include "job/tracing.hpp"

#include <algorithm>

#include "system/nvml.hpp"

namespace hostpace {
namespace {

constexpr Duration shortest_trace = 500ms;
constexpr Duration shortest_timing = 300ms;
constexpr int traced_steps = 8;
// The first and the last are traced only in part.
constexpr int traced_cycles = 4;
constexpr Duration patience_for_trace = 10s;
// The link to assume where NVML gives none.
constexpr Link usual_link{4, 16};

std::string trace_obstacle(preload::Trace trace) {
  switch (trace) {
    case preload::Trace::no_library:
      return "the job has no CUPTI library";
    case preload::Trace::own_profiler:
      return "the job has a profiler of its own";
    case preload::Trace::failed:
      return "CUPTI refused";
    case preload::Trace::none:
    case preload::Trace::running:
    case preload::Trace::done:
      break;
  }
  return "the job did not make enough steps for it";
}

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

/// Enough for whole cycles of steps, as the first and the last are seen only in part.
int steps_to_see(const JobObserver& observer, int least) {
  for (const auto& [id, pattern] : observer.patterns()) least = std::max(least, pattern.cycle * traced_cycles);
  return least;
}

/// Until the test holds for the log of each rank that still runs, or the time is up.
template <class Test>
void await_ranks(JobObserver& observer, const JobWindow& usual, Duration limit, Test is_through) {
  const auto& logs = observer.record().logs();
  const auto is_over = [&](const Rank& rank) {
    const auto log = logs.find(rank.counts.process);
    return log == logs.end() || log->second.ended || is_through(log->second);
  };
  const Duration give_up = monotonic_now() + limit;
  while (observer.tick() && !std::ranges::all_of(usual.ranks, is_over) && monotonic_now() < give_up) {
  }
}

Duration time_of_steps(const JobWindow& usual, int steps) {
  Seconds longest{};
  for (const Rank& rank : usual.ranks) longest = std::max(longest, rank.counts.length * steps / rank.counts.steps);
  return std::chrono::round<Duration>(longest);
}

/// By bus id. `find` is given the rank's log, its step times and its pattern, and answers by device.
template <class Find>
std::map<std::string, GpuTime> cards_seen(const JobObserver& observer, const Rank& rank, Find find) {
  const auto log = observer.record().logs().find(rank.counts.process);
  const auto pattern = observer.patterns().find(rank.counts.process);
  std::map<std::string, GpuTime> cards;
  if (log == observer.record().logs().end() || pattern == observer.patterns().end()) return cards;
  const auto times = step_times(log->second.calls, pattern->second);
  for (const auto& [device, time] : find(log->second, times, pattern->second)) {
    if (log->second.bus_ids.contains(device)) cards[log->second.bus_ids.at(device)] = time;
  }
  return cards;
}

void time_with_events(JobWindow& usual, JobObserver& observer) {
  const int steps = steps_to_see(observer, traced_cycles);
  const Duration limit = time_of_steps(usual, steps) * 2 + patience_for_trace;
  const Duration start = monotonic_now();
  observer.record().time_work(true);
  if (observer.await_more_steps(steps, limit)) observer.pause(start + shortest_timing - monotonic_now());
  observer.record().time_work(false);
  await_ranks(observer, usual, limit, [](const CallLog& log) { return !log.has_unread_timings; });
  for (Rank& rank : usual.ranks) {
    const bool shares_card = std::ranges::any_of(usual.ranks, [&](const Rank& other) {
      return &other != &rank && other.cards.contains(rank.cards.begin()->first);
    });
    const auto timed = cards_seen(observer, rank, [&](const CallLog& log, const auto& times, const auto& pattern) {
      const bool is_whole = !log.timing_failed && !log.has_unread_timings;
      return gpu_time_from_events(is_whole ? log.timed : Events{}, times, pattern, shares_card);
    });
    for (const auto& [bus_id, time] : timed) {
      const auto use = use_by(rank, bus_id, usual);
      rank.cards[bus_id] = use ? within_use(time, Seconds{*use / rank.counts.rate()}) : time;
    }
  }
}

}  // namespace

void add_gpu_time(JobWindow& usual, JobObserver& observer) {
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
  if (needs_events) time_with_events(usual, observer);
  find_waits_for_peers(usual.ranks);
}

std::string trace_gpu_time(JobWindow& usual, JobObserver& observer) {
  SharedRecord& record = observer.record();
  if (const Duration length = std::max(shortest_trace, time_of_steps(usual, steps_to_see(observer, traced_steps)));
      observer.tick()) {
    record.ask_for_trace(length);
    await_ranks(observer, usual, length * 2 + patience_for_trace,
                [](const CallLog& log) { return log.trace > preload::Trace::running; });
    record.ask_for_trace({});
  }
  std::string why_no_trace;
  for (Rank& rank : usual.ranks) {
    auto outcome = preload::Trace::none;
    auto traced = cards_seen(observer, rank, [&](const CallLog& log, const auto& times, const auto& pattern) {
      outcome = log.trace;
      return gpu_time_from_trace(outcome == preload::Trace::done ? log.traced : Events{}, times, pattern.cycle);
    });
    if (traced.empty()) {
      why_no_trace = trace_obstacle(outcome);
    } else {
      rank.cards = std::move(traced);
    }
  }
  return why_no_trace;
}

}  // namespace hostpace
