#include "job/observer.hpp"

#include <algorithm>
#include <thread>

#include "job/idle_causes.hpp"
#include "job/sampler.hpp"
#include "system/interrupt.hpp"

namespace hostpace {
namespace {

// The observer may share the job's cores, so it wakes seldom, and spends at most this part of its time searching.
constexpr Duration tick_interval = 25ms;
constexpr Duration search_interval = 250ms;
constexpr int rest_per_search = 4;
constexpr Duration tree_interval = 400ms;

// Steadiness is sought over the first span, and then over spans twice as long, up to the last.
constexpr Duration first_span = 1500ms;
constexpr Duration last_span = 10min;
constexpr Duration patience_for_even_rate = 20s;
constexpr Duration patience_after_pause = 4s;
// A process with fewer of the busiest one's calls, such as a server's front end, is not a rank.
constexpr double least_rank_calls = 0.02;

// Of its time. A job that waits in a full queue is found out by the length of each launch, and loses nothing by it.
constexpr double least_time_in_full_queue = 0.02;

// Steps count as gone once other launches have taken their place for as long as they had been seen, within these
// bounds. So a warm-up is soon forgotten, and an evaluation is sat out. Silence, as for a checkpoint, may last the
// longest.
constexpr Duration least_patience = 3s;
constexpr Duration most_patience = 60s;
constexpr int patient_steps = 20;
// Other work makes a window's steps differ from the usual by this share of their calls.
constexpr double other_work_from = 0.3;
// A step is a pause if it is this long, and this many times the longest usual step and the window's median.
constexpr Duration shortest_pause = 150ms;
constexpr double pause_factor = 3;
// So is other work that lasts this much longer than two steps.
constexpr Duration shortest_other_work = 50ms;
// What comes in this many windows in a row, or in two or more that last this long, is part of the job.
constexpr int most_retakes = 4;
constexpr Duration longest_retakes = 4s;
constexpr Duration kept_for_past_steps = 3s;

bool has_other_work(const StepCounts& counts) {
  return counts.longest_other_work > counts.median_step * 2 + shortest_other_work;
}

bool differs_from(const StepCounts& counts, double calls) {
  return std::abs(counts.calls / counts.steps / calls - 1) > other_work_from;
}

/// Steps that have only just come back after a long pause, as for a compilation, may yet be even.
bool goes_on_unevenly(std::span<const Duration> times, Duration span, Duration now) {
  const auto pause = std::ranges::adjacent_find(times, [&](Duration last, Duration next) {
    return next - last > patience_after_pause && now - next < patience_after_pause;
  });
  return (times.back() - times.front()) * 2 >= span && pause == times.end();
}

void mark_pools(Observation& seen, const std::map<pid_t, PoolTime>& before, const std::map<pid_t, PoolTime>& after) {
  for (ProcessActivity& process : seen.processes) {
    for (ThreadActivity& thread : process.threads) {
      const auto found = after.find(thread.id);
      if (found == after.end()) continue;
      const Duration in_regions = found->second.in_regions - value_in(before, thread.id).in_regions;
      thread.pool = {found->second.caller, std::max(in_regions / seen.length, 0.0)};
    }
  }
}

}  // namespace

JobObserver::JobObserver(SharedRecord& record, pid_t root, std::function<bool()> should_stop)
    : record_(record), root_(root), should_stop_(std::move(should_stop)), shortest_span_(first_span) {}

bool JobObserver::tick(Duration longest) {
  std::this_thread::sleep_for(std::min(longest, tick_interval));
  // In this order, so that the last calls of a job that has ended are read.
  const bool stops = should_stop_();
  record_.read();
  return !stops;
}

bool JobObserver::pause(Duration length) {
  for (const Duration end = monotonic_now() + length; monotonic_now() < end;) {
    if (!tick(end - monotonic_now())) return false;
  }
  return true;
}

std::optional<std::map<pid_t, StepPattern>> JobObserver::patterns_over(Duration span, bool even) const {
  const Duration now = monotonic_now();
  const Duration from = now - span;
  std::size_t most_calls = 0;
  for (const auto& [id, log] : record_.logs()) most_calls = std::max(most_calls, events_since(log.calls, from).size());
  std::map<pid_t, StepPattern> patterns;
  for (const auto& [id, log] : record_.logs()) {
    const Events calls = events_since(log.calls, from);
    if (log.ended || static_cast<double>(calls.size()) <= static_cast<double>(most_calls) * least_rank_calls) continue;
    if (log.whole_since > from || Duration{log.calls.front().start} > from) return std::nullopt;
    const auto pattern = find_steps(calls);
    if (!pattern || (!pattern->marked && span == first_span)) return std::nullopt;
    const auto times = step_times(calls, *pattern);
    if (even ? !is_steady(times, from, now) : !goes_on_unevenly(times, span, now)) return std::nullopt;
    patterns[id] = *pattern;
  }
  return patterns.empty() ? std::nullopt : std::optional{patterns};
}

bool JobObserver::await_steps() {
  // A job that alternates between two kinds of step is in the end taken for the kind that lasts.
  if (changed_) shortest_span_ = std::min(shortest_span_ * 2, patience_for_even_rate);
  record_.record_every_call();
  for (Duration rest = search_interval; pause(rest);) {
    const Duration start = monotonic_now();
    record_.forget(start - last_span * 2);
    Duration span = shortest_span_;
    auto found = patterns_over(span, true);
    while (!found && span < last_span) found = patterns_over(span *= 2, true);
    was_steady_ = found.has_value();
    if (!found) found = patterns_over(span = std::max(patience_for_even_rate, shortest_span_), false);
    rest = std::max(search_interval, (monotonic_now() - start) * rest_per_search);
    if (!found) continue;

    if (*found != patterns_) found_at_ = start - span;
    patterns_ = *found;
    changed_ = false;
    longest_usual_step_ = {};
    for (const auto& [id, pattern] : patterns_) {
      record_.time_pools(id);
      const CallLog& log = record_.logs().at(id);
      const auto times = step_times(log.calls, pattern, start - span);
      if (times.size() < 2) continue;
      const StepCounts counts = count_steps(log.calls, pattern, times);
      longest_usual_step_ = std::max(longest_usual_step_, counts.longest_step);
      if (counts.queue_full / counts.length < least_time_in_full_queue) record_.record_only_steps(id, pattern);
    }
    return true;
  }
  return false;
}

bool JobObserver::await_more_steps(int steps, Duration limit, std::optional<Duration> stall) {
  const Duration start = monotonic_now();
  const auto is_through = [&](const auto& rank) {
    if (!record_.logs().contains(rank.first)) return true;
    const auto times = step_times(record_.logs().at(rank.first).calls, rank.second, start);
    return std::ssize(times) >= steps || (stall && monotonic_now() - (times.empty() ? start : times.back()) > *stall);
  };
  while (monotonic_now() - start < limit && !std::ranges::all_of(patterns_, is_through)) {
    if (!tick()) return false;
  }
  return true;
}

std::optional<Rank> JobObserver::rank_window(pid_t id, Duration from, Duration length, int cycle) const {
  const CallLog& log = record_.logs().at(id);
  const StepPattern& pattern = patterns_.at(id);
  const auto times = step_times(log.calls, pattern, from);
  const auto span = span_of_cycles(times, length, cycle, pattern.cycle);
  if (!span) return std::nullopt;
  StepCounts counts = count_steps(log.calls, pattern, std::span{times}.first(span->steps + 1));
  counts.length = span->length;
  return rank_of(id, log, std::move(counts));
}

bool JobObserver::has_stopped_stepping(Duration since) const {
  const Duration now = monotonic_now();
  return std::ranges::any_of(patterns_, [&](const auto& rank) {
    const auto log = record_.logs().find(rank.first);
    if (log == record_.logs().end() || log->second.ended) return true;
    const bool is_silent = events_since(log->second.calls, now - least_patience / 2).empty();
    const Duration from = now - patience(is_silent ? most_patience : since - found_at_);
    return from > since && step_times(log->second.calls, rank.second, from).empty();
  });
}

Duration JobObserver::patience(Duration seen_for) const {
  return std::max(std::clamp(seen_for, least_patience, most_patience),
                  std::chrono::round<Duration>(longest_usual_step_ * patient_steps));
}

std::optional<JobWindow> JobObserver::attempt_window(Duration length, int cycle) {
  if (should_stop_()) return std::nullopt;
  record_.forget(monotonic_now() - kept_for_past_steps);
  TreeSampler sampler{{}, root_};
  sampler.sample(monotonic_now());
  const auto pools_before = record_.pool_times();
  const Duration from = monotonic_now();
  std::map<pid_t, Rank> ranks;
  for (Duration sampled = from; ranks.size() < patterns_.size();) {
    if (!tick()) return std::nullopt;
    changed_ = has_stopped_stepping(from);
    if (changed_) return std::nullopt;
    const Duration now = monotonic_now();
    for (const auto& [id, pattern] : patterns_) {
      const auto rank =
          now - from > length && !ranks.contains(id) ? rank_window(id, from, length, cycle) : std::nullopt;
      if (rank) ranks.emplace(id, *rank);
    }
    if (ranks.size() < patterns_.size() && now - sampled < tree_interval) continue;
    sampled = monotonic_now();
    if (!sampler.sample(sampled)) return std::nullopt;
  }
  const auto pools_after = record_.pool_times();
  JobWindow window{.seen = sampler.observation()};
  mark_pools(window.seen, pools_before, pools_after);
  for (auto& [id, rank] : ranks) window.ranks.push_back(std::move(rank));
  return window;
}

bool JobObserver::met_other_work(const JobWindow& window) const {
  return std::ranges::any_of(window.ranks, [&](const Rank& rank) {
    return differs_from(rank.counts, patterns_.at(rank.counts.process).calls);
  });
}

bool JobObserver::met_other_work_since(Duration from, const JobWindow& usual) const {
  return std::ranges::any_of(usual.ranks, [&](const Rank& rank) {
    const StepCounts& before = rank.counts;
    if (!patterns_.contains(before.process) || !record_.logs().contains(before.process)) return false;
    const Events calls = record_.logs().at(before.process).calls;
    const auto times = step_times(calls, patterns_.at(before.process), from);
    if (times.size() < 2) return true;
    const StepCounts counts = count_steps(calls, patterns_.at(before.process), times);
    return differs_from(counts, before.calls / before.steps) || (has_other_work(counts) && !has_other_work(before));
  });
}

bool JobObserver::met_pause(const JobWindow& window) const {
  return std::ranges::any_of(window.ranks, [&](const Rank& rank) {
    const StepCounts& counts = rank.counts;
    if (has_other_work(counts)) return true;
    // A quota, and loaders that are short of CPU, make steps come in bursts.
    return counts.longest_step > shortest_pause && !window.seen.is_throttled() &&
           counts.longest_step > std::max(longest_usual_step_, counts.median_step) * pause_factor &&
           !loaders_of(window.seen, counts.process, window.rank_ids(), counts.threads).saturated;
  });
}

std::optional<JobWindow> JobObserver::window(Duration length, int cycle) {
  std::optional<Duration> other_work_since;
  for (int pauses = 0;; ++set_aside_) {
    const int stops = continuations();
    auto taken = attempt_window(length, cycle);
    if (!taken && changed_ && continuations() != stops) continue;
    if (!taken) return std::nullopt;
    const bool has_hole = std::ranges::any_of(taken->ranks, [&](const Rank& rank) {
      return record_.logs().at(rank.counts.process).whole_since > monotonic_now() - taken->seen.length;
    });
    if (has_hole || continuations() != stops) continue;
    if (met_other_work(*taken)) {
      if (!other_work_since) other_work_since = monotonic_now();
      if (monotonic_now() - *other_work_since < patience(*other_work_since - found_at_)) continue;
      changed_ = true;
      return std::nullopt;
    }
    if (!met_pause(*taken)) return taken;
    ++pauses;
    if (pauses >= most_retakes || (pauses > 1 && taken->seen.length * pauses >= longest_retakes)) return taken;
  }
}

}  // namespace hostpace
