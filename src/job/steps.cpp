#include "job/steps.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "job/repetition.hpp"
#include "results/estimate.hpp"

namespace hostpace {
namespace {

using preload::Deed;
using preload::Event;
using preload::least_calls_to_fill_queue;

constexpr std::size_t least_occurrences = 4;
// A call is regular if intervals that are within this share of its usual one hold most of the thread's calls.
constexpr double interval_tolerance = 0.25;
constexpr double least_coverage = 0.7;
// A thread with fewer of the process's calls than this is a helper.
constexpr double least_share_of_calls = 0.1;

// A period with no wait in it is a step, and not a layer, if it is this large and long;
constexpr double large_period_calls = 100;
constexpr Duration large_period = 5ms;
// or if it is this varied, and the longer period around it has next to no kernels of its own, as when a loss is logged.
constexpr int varied_period_kinds = 6;
constexpr int most_logging_kinds = 2;
// An upload of this size is a batch, which no logging needs.
constexpr std::int64_t least_batch_bytes = 16 << 10;
// A batch may go through up to so many stages that look alike, each with a wait. More are steps, like a prompt's
// tokens.
constexpr long most_stages = 4;

constexpr std::size_t least_steady_steps = 6;
constexpr double steady_tolerance = 0.08;
constexpr int least_pauses_in_span = 4;
constexpr int least_span_steps = 3;

bool is_large(const Repetition& one) { return one.calls >= large_period_calls && one.period >= large_period; }

/// They are sorted by period. One rare kernel may seem regular by chance, as where shapes vary.
Repetition longest_of(std::span<const Repetition> regular) {
  const auto longest_first = regular | std::views::reverse;
  const auto sure = std::ranges::find_if(longest_first, [&](const Repetition& one) {
    return (one.is_unbroken || one.witnesses > 1) && (is_large(one) || one.calls == regular.back().calls);
  });
  const double calls = sure != longest_first.end() ? sure->calls : regular.back().calls;
  return *std::ranges::lower_bound(regular, calls, {}, &Repetition::calls);
}

/// One thread's calls, or all of a process's.
class Sequence {
 public:
  void add(const Event& event) {
    places_[event.signature].push_back(events_.size());
    events_.push_back(&event);
    calls_before_.push_back(calls_before_.back() + (event.is_work() ? 1 : 0));
    marks_before_.push_back(marks_before_.back() + (event.deed == Deed::wait || event.is_copy() ? 1 : 0));
  }

  [[nodiscard]] bool launches() const { return std::ranges::any_of(events_, &Event::is_launch); }
  [[nodiscard]] bool waits() const { return calls() < static_cast<double>(events_.size()); }
  [[nodiscard]] double calls() const { return calls_before_.back(); }

  [[nodiscard]] std::optional<Repetition> step(const Sequence& process) const {
    std::vector<Repetition> regular;
    for (const auto& [signature, places] : places_) {
      if (places.size() < least_occurrences) continue;
      Repetition found = repetition(places);
      found.threads = static_cast<double>(process.places_.at(signature).size()) / static_cast<double>(places.size());
      if (found.coverage >= least_coverage) regular.push_back(found);
    }
    if (regular.empty()) return std::nullopt;
    sort_by_period(regular);
    Repetition step = step_among(regular);
    const auto drain = std::ranges::find_if(
        regular, [](const Repetition& one) { return one.deed == Deed::wait || one.deed == Deed::download; });
    if (drain != regular.end() && step.calls < least_calls_to_fill_queue) {
      const auto is_inside = [&](std::size_t place) { return place >= drain->first && place < drain->last; };
      step.cycle = std::max(static_cast<int>(std::ranges::count_if(places_.at(step.signature), is_inside)), 1);
    }
    return step;
  }

 private:
  /// They are sorted by period.
  [[nodiscard]] Repetition step_among(std::span<const Repetition> regular) const {
    const auto marked = std::ranges::find_if(regular, &Repetition::marked);
    if (marked == regular.end()) return longest_of(regular);
    const auto own_kinds =
        std::count_if(marked, regular.end(), [](const Repetition& one) { return one.deed == Deed::launch; });
    const auto batch = std::find_if(marked, regular.end(), [&](const Repetition& one) {
      return one.deed == Deed::upload && events_[one.first]->amount >= least_batch_bytes;
    });
    const long stages =
        batch != regular.end() ? std::lround(mean_calls(*batch) / std::max(mean_calls(*marked), 1.0)) : 0;
    if (stages > 1 && stages <= most_stages)
      return *std::ranges::lower_bound(regular, batch->calls, {}, &Repetition::calls);
    const bool takes_batch = batch != regular.end() && batch->calls == marked->calls;
    for (auto inner = marked; inner != regular.begin();) {
      if ((--inner)->calls * same_period_factor > marked->calls) continue;
      inner = std::ranges::lower_bound(regular, inner->calls, {}, &Repetition::calls);
      const bool only_logged = !takes_batch && own_kinds <= most_logging_kinds &&
                               (inner->deed == Deed::graph || kinds_in(*inner) >= varied_period_kinds);
      if (!is_large(*inner) && !only_logged) break;
      Repetition step = *inner;
      step.marked = true;
      return step;
    }
    return *marked;
  }

  [[nodiscard]] Repetition repetition(std::span<const std::size_t> places) const {
    std::vector<double> sizes;
    for (std::size_t index = 1; index < places.size(); ++index)
      sizes.push_back(calls_before_[places[index]] - calls_before_[places[index - 1]]);
    const Event& event = *events_[places.front()];
    Repetition found{.signature = event.signature, .deed = event.deed, .places = places, .calls = quantile(sizes, 0.5)};
    int usual = 0;
    int with_marks = 0;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      if (std::abs(sizes[index] - found.calls) > found.calls * interval_tolerance) continue;
      found.first = places[index];
      found.last = places[index + 1];
      found.coverage += sizes[index];
      found.period += Duration{events_[found.last]->start - events_[found.first]->start};
      with_marks += marks_before_[found.last] > marks_before_[found.first] ? 1 : 0;
      ++usual;
    }
    // The parts before its first occurrence and after its last add up to about one interval.
    found.coverage = std::min((found.coverage + found.calls) / calls(), 1.0);
    found.period /= usual;
    found.marked = with_marks * 3 > usual * 2;
    const double edge = std::max<double>(calls_before_[places.front()], calls() - calls_before_[places.back()]);
    found.lasts = edge < found.calls * same_period_factor;
    found.is_unbroken = found.lasts && usual == std::ssize(sizes);
    return found;
  }

  [[nodiscard]] double mean_calls(const Repetition& repetition) const {
    const auto places = repetition.places;
    return (calls_before_[places.back()] - calls_before_[places.front()]) / static_cast<double>(places.size() - 1);
  }

  [[nodiscard]] int kinds_in(const Repetition& repetition) const {
    std::set<std::uint32_t> kinds;
    for (std::size_t place = repetition.first; place < repetition.last; ++place)
      kinds.insert(events_[place]->signature);
    return static_cast<int>(kinds.size());
  }

  std::vector<const Event*> events_;
  std::vector<int> calls_before_{0};
  std::vector<int> marks_before_{0};
  std::unordered_map<std::uint32_t, std::vector<std::size_t>> places_;
};

/// Training launches its backward pass from a second thread, which does not wait.
std::optional<Repetition> step_of_best_thread(Events events, const Sequence& process) {
  std::map<pid_t, Sequence> threads;
  for (const Event& event : events) threads[event.thread].add(event);
  std::optional<Repetition> best;
  std::tuple<bool, bool, double> best_claim;
  for (const auto& [id, thread] : threads) {
    const double fair_share = process.calls() / static_cast<double>(threads.size());
    if (thread.calls() < fair_share * least_share_of_calls || thread.launches() != process.launches()) continue;
    const auto step = thread.step(process);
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
  Sequence process;
  for (const Event& event : events) process.add(event);
  if (process.calls() == 0) return std::nullopt;
  auto step = step_of_best_thread(events, process);
  // JAX leaves its copies to other threads.
  if (const auto whole = step && step->marked ? std::nullopt : process.step(process); whole && (!step || whole->marked))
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
