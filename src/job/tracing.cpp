#include "job/tracing.hpp"

#include <algorithm>

#include "system/nvml.hpp"

namespace hostpace {
namespace {

constexpr Duration shortest_trace = 500ms;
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
      if (time.method != BusyMethod::trace && rank.counts.exchanges > 0) exchanging.push_back(&time);
    }
  }
  if (exchanging.empty()) return;
  const Seconds work = std::ranges::min(exchanging, {}, &GpuTime::kernels)->kernels;
  for (GpuTime* time : exchanging) time->exchanges = std::exchange(time->kernels, work) - work;
}

void trace(JobObserver& observer, const JobWindow& usual) {
  SharedRecord& record = observer.record();
  const auto is_over = [&](const Rank& rank) {
    const auto log = record.logs().find(rank.counts.process);
    return log == record.logs().end() || log->second.ended || log->second.trace > preload::Trace::running;
  };
  Duration length = shortest_trace;
  int steps = traced_steps;
  for (const auto& [id, pattern] : observer.patterns()) steps = std::max(steps, pattern.cycle * traced_cycles);
  for (const Rank& rank : usual.ranks)
    length = std::max(length, std::chrono::round<Duration>(rank.counts.length * steps / rank.counts.steps));
  if (!observer.tick()) return;
  record.ask_for_trace(length);
  const Duration give_up = monotonic_now() + length * 2 + patience_for_trace;
  while (!std::ranges::all_of(usual.ranks, is_over) && monotonic_now() < give_up && observer.tick()) {
  }
  record.ask_for_trace({});
}

}  // namespace

std::string add_gpu_time(JobWindow& usual, JobObserver& observer, bool may_trace) {
  if (may_trace) trace(observer, usual);
  const SharedRecord& record = observer.record();
  const auto& patterns = observer.patterns();
  std::string why_no_trace;
  std::map<std::string, double> waited_on;
  for (const Rank& rank : usual.ranks) {
    for (const auto& [bus_id, time] : rank.cards) waited_on[bus_id] += rank.counts.rate();
  }
  for (Rank& rank : usual.ranks) {
    const pid_t id = rank.counts.process;
    const CallLog none;
    const CallLog& log = record.logs().contains(id) ? record.logs().at(id) : none;
    std::map<std::string, GpuTime> traced;
    if (log.trace == preload::Trace::done && patterns.contains(id)) {
      const StepPattern& pattern = patterns.at(id);
      for (const auto& [device, time] :
           gpu_time_from_trace(log.traced, step_times(log.calls, pattern), pattern.cycle)) {
        if (log.bus_ids.contains(device)) traced[log.bus_ids.at(device)] = time;
      }
    }
    if (!traced.empty()) {
      rank.cards = std::move(traced);
      continue;
    }
    why_no_trace = may_trace ? trace_obstacle(log.trace) : "that is done only under --stop";
    for (auto& [bus_id, time] : rank.cards) {
      const auto card = NvmlCard::find(bus_id);
      std::optional<double> use;
      // Ranks that share a card are taken to have steps that are alike.
      if (usual.utilisation.contains(bus_id)) use = usual.utilisation[bus_id] * rank.counts.rate() / waited_on[bus_id];
      time = gpu_time_estimated(rank.counts, use,
                                copy_gbps((card ? card->best_link() : std::nullopt).value_or(usual_link)));
    }
  }
  find_waits_for_peers(usual.ranks);
  return why_no_trace;
}

}  // namespace hostpace
