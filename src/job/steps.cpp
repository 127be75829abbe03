#include "job/steps.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "job/call_sequence.hpp"

namespace hostpace {
namespace {

using preload::Deed;
using preload::Event;
using preload::least_calls_to_fill_queue;

// A thread with fewer of the process's calls than this is a helper.
constexpr double least_share_of_calls = 0.1;

// A period with no wait in it is a step, and not a layer, if it is this large and long;
constexpr double large_period_calls = 100;
constexpr Duration large_period = 5ms;
// or if it is this varied, and the longer period around it has next to no kernels of its own, as when a loss is logged.
constexpr int varied_period_kinds = 6;
constexpr int most_logging_kinds = 2;
// A batch may go through up to so many stages that look alike. More are steps, like a prompt's tokens.
constexpr long most_stages = 4;
// So many, if nothing reads their results, as when a network refines its answer and uploads a constant each time.
constexpr long most_unread_stages = 40;
// A network's stages differ a little in size, and alike in every step. Of steps between two waits, half or more agree.
constexpr double most_sameness_of_layers = 0.45;
constexpr double least_sameness_of_steps = 0.75;

constexpr std::size_t least_steady_steps = 6;
constexpr double steady_tolerance = 0.08;
constexpr int least_pauses_in_span = 4;
constexpr int least_span_steps = 3;

bool is_large(const Repetition& one) { return one.calls >= large_period_calls && one.period >= large_period; }

Repetition best_of_period(std::span<const Repetition> regular, double calls) {
  return *std::ranges::lower_bound(regular, calls, {}, &Repetition::calls);
}

/// They are sorted by period. One rare kernel may seem regular by chance, as where shapes vary.
Repetition longest_of(std::span<const Repetition> regular) {
  const auto longest_first = regular | std::views::reverse;
  const auto sure = std::ranges::find_if(longest_first, [&](const Repetition& one) {
    return (one.is_even || one.witnesses > 1) && (is_large(one) || one.calls == regular.back().calls);
  });
  const double calls = sure != longest_first.end() ? sure->calls : regular.back().calls;
  return best_of_period(regular, calls);
}

/// Whether `inner` is a stage or a layer of `outer`, and no step between two of its waits. An epoch's steps may vary as
/// stages do, but an epoch has no kernels of its own.
bool is_part_of_step(const CallSequence& calls, const Repetition& inner, const Repetition& outer, long own_kinds) {
  if (outer.takes_batch && std::lround(calls.mean_calls(outer) / calls.mean_calls(inner)) <= most_stages) return true;
  return own_kinds > 0 && calls.sameness(inner) < most_sameness_of_layers &&
         calls.sameness(outer) > least_sameness_of_steps;
}

/// They are sorted by period.
Repetition step_among(const CallSequence& calls, std::span<const Repetition> regular) {
  const auto marked = std::ranges::find_if(regular, &Repetition::marked);
  if (marked == regular.end()) return longest_of(regular);
  const auto own_kinds =
      std::count_if(marked, regular.end(), [](const Repetition& one) { return one.deed == Deed::launch; });
  const auto batch = std::ranges::find_if(marked, regular.end(), &Repetition::is_batch);
  const long stages =
      batch != regular.end() ? std::lround(calls.mean_calls(*batch) / std::max(calls.mean_calls(*marked), 1.0)) : 0;
  const bool are_unread = stages > 1 && !marked->has_result && batch->has_result;
  if (stages > 1 && stages <= (are_unread ? most_unread_stages : most_stages))
    return best_of_period(regular, batch->calls);
  // The longer half of a step with kernels of its own is no period inside it.
  const double least_factor = own_kinds > most_logging_kinds ? 2 : same_period_factor;
  const auto longer = std::ranges::upper_bound(regular, marked->calls / least_factor, {}, &Repetition::calls);
  if (longer == regular.begin()) return *marked;
  Repetition inner = best_of_period(regular, std::prev(longer)->calls);
  const bool only_logged = !marked->takes_batch && own_kinds <= most_logging_kinds &&
                           (inner.deed == Deed::graph || calls.kinds_in(inner) >= varied_period_kinds);
  if ((!is_large(inner) && !only_logged) || is_part_of_step(calls, inner, *marked, own_kinds)) return *marked;
  inner.marked = true;
  return inner;
}

std::optional<Repetition> step_of(const CallSequence& calls, const CallSequence& process) {
  std::vector<Repetition> regular = calls.regular_calls(process);
  if (regular.empty()) return std::nullopt;
  sort_by_period(regular);
  Repetition step = step_among(calls, regular);
  const auto drain = std::ranges::find_if(
      regular, [](const Repetition& one) { return one.deed == Deed::wait || one.deed == Deed::download; });
  if (drain != regular.end() && step.calls < least_calls_to_fill_queue) {
    const auto is_inside = [&](std::size_t place) { return place >= drain->first && place < drain->last; };
    step.cycle = std::max(static_cast<int>(std::ranges::count_if(step.places, is_inside)), 1);
  }
  return step;
}

/// Training launches its backward pass from a second thread, which does not wait.
std::optional<Repetition> step_of_best_thread(const std::map<pid_t, CallSequence>& threads,
                                              const CallSequence& process) {
  std::optional<Repetition> best;
  std::tuple<bool, bool, double> best_claim;
  for (const auto& [id, thread] : threads) {
    const double fair_share = process.calls() / static_cast<double>(threads.size());
    if (thread.calls() < fair_share * least_share_of_calls || thread.launches() != process.launches()) continue;
    const auto step = step_of(thread, process);
    if (!step) continue;
    if (const std::tuple claim{step->marked, thread.waits(),
                               step->marked ? thread.calls() : Seconds{step->period}.count()};
        claim > best_claim) {
      best = step;
      best_claim = claim;
    }
  }
  return best;
}

}  // namespace

std::optional<StepPattern> find_steps(Events events) {
  CallSequence process;
  std::map<pid_t, CallSequence> threads;
  for (const Event& event : events) {
    process.add(event);
    threads[event.thread].add(event);
  }
  if (process.calls() == 0) return std::nullopt;
  auto step = step_of_best_thread(threads, process);
  // JAX leaves its copies to other threads.
  if (const auto whole = step && step->marked ? std::nullopt : step_of(process, process);
      whole && (!step || whole->marked))
    step = whole;
  if (!step) return std::nullopt;
  StepPattern pattern{.anchor = step->signature, .marked = step->marked, .cycle = step->cycle};
  const auto times = step_times(events, pattern);
  const auto calls = std::ranges::count_if(events_between(events, times.front(), times.back()), &Event::is_work);
  pattern.calls = static_cast<double>(calls) / static_cast<double>(times.size() - 1);
  for (const Event& event : events) pattern.kinds.insert(event.signature);
  return pattern;
}

Events events_since(Events events, Duration since) {
  // They are in order of their ends, but for the moment that it takes to write one.
  const auto first =
      std::ranges::partition_point(events, [&](const Event& event) { return event.end() < since.count(); });
  return {first, events.end()};
}

Events events_between(Events events, Duration from, Duration to) {
  events = events_since(events, from);
  return events.first(events.size() - events_since(events, to).size());
}

std::vector<Duration> step_times(Events events, const StepPattern& pattern, Duration since) {
  std::vector<Duration> times;
  for (const Event& event : events_since(events, since)) {
    if (event.signature == pattern.anchor) times.emplace_back(event.end());
  }
  std::ranges::sort(times);
  return times;
}

bool is_steady(std::span<const Duration> times, Duration from, Duration to) {
  if (times.size() <= least_steady_steps || (times.back() - times.front()) * 4 < (to - from) * 3) return false;
  const std::size_t half = (times.size() - 1) / 2;
  const Seconds first = times[half] - times.front();
  const Seconds second = times.back() - times[times.size() - 1 - half];
  // Where steps come in bursts, either half may hold one pause more.
  Duration longest{};
  for (std::size_t index = 1; index < times.size(); ++index)
    longest = std::max(longest, times[index] - times[index - 1]);
  const Seconds pause = longest * least_pauses_in_span <= to - from ? longest - first / half : 0s;
  return std::chrono::abs(first - second) <= second * steady_tolerance + pause;
}

std::optional<StepSpan> span_of_cycles(std::span<const Duration> times, Duration least, int cycle, int other_cycle) {
  if (times.empty()) return std::nullopt;
  const auto [shorter, longer] = std::minmax(cycle, other_cycle);
  const auto long_enough = static_cast<int>(std::ranges::lower_bound(times, times.front() + least) - times.begin());
  StepSpan span{.steps = (std::max(long_enough, least_span_steps) + longer - 1) / longer * longer};
  // A multiple of both could take minutes. The mean over every start within the shorter cycle is as good.
  const int starts = span.steps % shorter == 0 ? 1 : shorter;
  if (span.steps + starts > std::ssize(times)) return std::nullopt;
  for (int start = 0; start < starts; ++start)
    span.length += Seconds{times[start + span.steps] - times[start]} / starts;
  return span;
}

}  // namespace hostpace
