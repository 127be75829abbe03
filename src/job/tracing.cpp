#include "job/tracing.hpp"

#include <algorithm>

#include "job/card_steps.hpp"

namespace hostpace {
namespace {

constexpr Duration shortest_trace = 500ms;
constexpr int traced_steps = 8;
constexpr Duration patience_for_trace = 10s;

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

}  // namespace

std::string trace_gpu_time(JobWindow& usual, JobObserver& observer) {
  const Duration start = monotonic_now();
  if (const Duration length = std::max(shortest_trace, time_of_steps(usual, steps_to_see(observer, traced_steps)));
      observer.tick()) {
    observer.record().ask_for_trace(length);
    await_ranks(observer, usual, length * 2 + patience_for_trace,
                [](const CallLog& log) { return log.trace > preload::Trace::running; });
    observer.record().ask_for_trace({});
  }
  const bool is_spoilt = observer.met_other_work_since(start, usual);
  std::string why_no_trace;
  for (Rank& rank : usual.ranks) {
    auto outcome = preload::Trace::none;
    auto traced = cards_seen(observer, rank, start, [&](const CallLog& log, auto times, const StepPattern& pattern) {
      outcome = log.trace;
      return gpu_time_from_trace(outcome == preload::Trace::done ? log.traced : Events{}, times, pattern.cycle);
    });
    if (traced.empty() || is_spoilt) {
      why_no_trace = traced.empty() ? trace_obstacle(outcome) : "other work, such as evaluation, came just then";
    } else {
      rank.cards = std::move(traced);
    }
  }
  return why_no_trace;
}

}  // namespace hostpace
