#include "job/step_counts.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "results/estimate.hpp"

namespace hostpace {
namespace {

using preload::Deed;
using preload::Event;
using preload::least_calls_to_fill_queue;

// A step with this many times the usual calls, or that part of them, is other work.
constexpr double other_work_factor = 1.5;

// A launch takes a few microseconds. One that took this many times the quick ones' time found the queue full.
constexpr double full_queue_factor = 4;
constexpr double quick_launch_quantile = 0.05;
constexpr Duration slowest_quick_launch = 5us;
constexpr int calls_in_graph = 8;
// From one launch to the next, in a framework.
constexpr Duration usual_launch_interval = 15us;
// A smaller one returns as soon as it is in the driver's buffers.
constexpr std::int64_t least_timed_upload = 4 << 20;

bool is_wait(const Event& event) { return event.deed == Deed::wait || event.holds_host; }

Seconds time_in_full_queue(Events events) {
  std::vector<double> lengths;
  std::vector<double> far_from_wait;
  int queued = std::ranges::any_of(events, is_wait) ? 0 : least_calls_to_fill_queue;
  for (const Event& event : events) {
    queued = is_wait(event) ? 0 : queued + (event.deed == Deed::graph ? calls_in_graph : 1);
    if (!event.is_launch()) continue;
    if (event.length == 0) continue;
    lengths.push_back(static_cast<double>(event.length));
    if (queued >= least_calls_to_fill_queue) far_from_wait.push_back(lengths.back());
  }
  if (far_from_wait.empty()) return {};
  const double quick = std::min<double>(quantile(lengths, quick_launch_quantile), slowest_quick_launch.count());
  double waited = 0;
  for (const double length : far_from_wait) waited += length > quick * full_queue_factor ? length - quick : 0;
  return std::chrono::duration<double, std::nano>{waited};
}

void count_waits(Events events, StepCounts& counts) {
  std::map<pid_t, bool> has_work;
  std::map<pid_t, bool> has_download;
  std::map<pid_t, int> launches;
  double timed = 0;
  double on_cpu = 0;
  for (const Event& event : events) {
    if (!is_wait(event) && event.deed != Deed::download) has_work[event.thread] = true;
    if (event.deed == Deed::download) has_download[event.thread] = true;
    // A loop's helper launches for it, as in a backward pass.
    int& launched = launches[counts.loops > 1 ? event.thread : 0];
    launched += event.is_launch() ? 1 : 0;
    if (!counts.threads.contains(event.thread) || !is_wait(event)) continue;
    counts.waited += Duration{event.length};
    if (event.deed == Deed::upload && event.pageable && event.amount >= least_timed_upload && !has_work[event.thread]) {
      counts.staged_alone += static_cast<double>(event.amount);
      counts.staging_alone += Duration{event.length};
    }
    if (std::exchange(has_work[event.thread], false)) {
      ++counts.waits;
      counts.awaited.emplace_back(launched > 0 ? Duration{event.length} + launched * usual_launch_interval : 0s);
      launched = 0;
      counts.polled_waits += event.polled ? 1 : 0;
    } else if (has_download[event.thread]) {
      ++counts.further_reads;
      counts.awaited.emplace_back();
    }
    has_download[event.thread] = false;
    if (event.pageable) counts.staged_in_waits += static_cast<double>(event.amount);
    if (event.cpu < 0) continue;
    timed += static_cast<double>(event.length);
    on_cpu += static_cast<double>(event.cpu);
  }
  if (timed > 0) counts.waiting_cpu = std::min(on_cpu / timed, 1.0);
  counts.queue_full = time_in_full_queue(events);
  counts.waited += counts.queue_full;
}

/// From each thread's first work after a wait to the end of its next wait.
Seconds time_at_work(Events events, const std::set<pid_t>& threads) {
  std::map<pid_t, std::int64_t> since;
  Duration total{};
  for (const Event& event : events) {
    if (!threads.contains(event.thread)) continue;
    since.try_emplace(event.thread, event.start);
    if (is_wait(event)) total += Duration{event.end() - since.extract(event.thread).mapped()};
  }
  return total;
}

Seconds longest_other_work(Events events, std::span<const Duration> times) {
  std::vector<double> calls;
  for (const Duration end : times.subspan(1)) {
    const Events later = events_since(events, end);
    calls.push_back(static_cast<double>(std::ranges::count_if(events.begin(), later.begin(), &Event::is_work)));
    events = later;
  }
  const double usual = quantile(calls, 0.5);
  Duration longest{};
  Duration run{};
  for (std::size_t step = 0; step < calls.size(); ++step) {
    const bool is_other = calls[step] > usual * other_work_factor || calls[step] * other_work_factor < usual;
    run = is_other ? run + times[step + 1] - times[step] : Duration{};
    longest = std::max(longest, run);
  }
  return longest;
}

/// A thread that prepares the next batch meanwhile has a stream of its own.
double hand_overs_in(Events events) {
  double most = 0;
  std::map<std::uint32_t, std::pair<pid_t, double>> streams;
  for (const Event& event : events) {
    if (!event.is_launch() || event.signature == preload::unnamed_launch) continue;
    auto& [latest, count] = streams.try_emplace(event.stream, event.thread, 0).first->second;
    if (std::exchange(latest, event.thread) != event.thread) most = std::max(most, ++count);
  }
  return most;
}

void count_work(Events events, const StepPattern& pattern, StepCounts& counts) {
  std::set<std::uint32_t> kernel_streams;
  std::map<pid_t, int> anchors;
  for (const Event& event : events) {
    if (event.signature == pattern.anchor) ++anchors[event.thread];
    if (!event.is_launch()) continue;
    kernel_streams.insert(event.stream);
    counts.threads.insert(event.thread);
  }
  counts.kernel_streams = static_cast<int>(kernel_streams.size());
  // Threads that come and go, one for each request, are not loops side by side.
  const auto lasting = std::ranges::count_if(anchors, [](const auto& thread) { return thread.second > 1; });
  counts.loops = std::max(static_cast<int>(lasting), 1);
  // A program may only copy.
  for (const auto& [thread, count] : anchors) counts.threads.insert(thread);

  for (const Event& event : events) {
    const auto bytes = static_cast<double>(event.amount);
    counts.calls += event.is_work() ? 1 : 0;
    counts.launches += event.is_launch() ? 1 : 0;
    counts.graphs += event.deed == Deed::graph ? 1 : 0;
    if (event.deed == Deed::exchange) {
      ++counts.exchanges;
      counts.exchanged += bytes;
    } else if (event.is_copy()) {
      (event.deed == Deed::upload ? counts.uploaded : counts.downloaded) += bytes;
      counts.pageable += event.pageable ? bytes : 0;
      counts.overlapped += kernel_streams.contains(event.stream) ? 0 : bytes;
    }
  }
}

}  // namespace

StepCounts count_steps(Events events, const StepPattern& pattern, std::span<const Duration> times) {
  std::vector<double> lengths;
  for (std::size_t index = 1; index < times.size(); ++index)
    lengths.push_back(Seconds{times[index] - times[index - 1]}.count());
  StepCounts counts{.start = times.front(),
                    .length = times.back() - times.front(),
                    .steps = static_cast<int>(lengths.size()),
                    .median_step = Seconds{quantile(lengths, 0.5)},
                    .slow_step = Seconds{quantile(lengths, 0.99)},
                    .longest_step = Seconds{std::ranges::max(lengths)}};
  events = events_between(events, times.front(), times.back());
  count_work(events, pattern, counts);
  count_waits(events, counts);
  counts.hand_overs = hand_overs_in(events);
  // Loops side by side share out their calls by chance.
  if (counts.loops == 1) counts.longest_other_work = longest_other_work(events, times);
  if (counts.loops > 1) counts.loops_at_work = time_at_work(events, counts.threads) / counts.length;
  return counts;
}

}  // namespace hostpace
