#include "job/gpu_time.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/costs.hpp"
#include "input/ranges.hpp"
#include "results/estimate.hpp"

namespace hostpace {
namespace {

// Queued kernels follow each other within about a microsecond; a launch from the host takes several.
constexpr Duration longest_queued_gap = 2500ns;
// How far a kernel's rate may be from the host's rate of steps, for it to count as coming once in each.
constexpr double once_a_step_tolerance = 0.2;

// NVML counts the setting up of each kernel as use: 0.8 to 1.3 us, for PyTorch jobs on an H200.
constexpr Duration nvml_excess_per_kernel = 1100ns;
// Copies beside the kernels that explain this much of the use leave nothing known of the kernels. A link is often a
// little slower than its label.
constexpr double copies_hide_kernels_from = 0.8;
// Copies that should take this many times the whole use go by some faster way than that link.
constexpr double outrun_label_factor = 2;
constexpr double staged_gbps = CudaCosts{}.staged_bytes_per_us / 1e3;
// A thread that spends this much of its time in a full queue has never let the GPU run dry.
constexpr double queue_stays_full_from = 0.2;

// Of the time. Copies that may overlap kernels for less than this leave NVML good enough.
constexpr double least_doubt = 0.02;
// What a timed kernel takes beyond its own time and one event's, or its call's: 1.5 to 1.9 us on an H100.
constexpr Duration bracket_excess = 1700ns;
// An event that seems to take longer has had its thread kept from a CPU.
constexpr Duration slowest_event = 12us;
// The card goes over to another process for at least this long.
constexpr Duration shortest_turn = 200us;

struct TracedSteps {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::size_t count = 0;
};

/// The card runs behind the host, so its steps are bounded by a kernel of its own where one comes once in each.
TracedSteps steps_on_card(Events spans, std::span<const Duration> times) {
  TracedSteps best{times.front().count(), times.back().count(), times.size() - 1};
  const double period = static_cast<double>(best.to - best.from) / static_cast<double>(best.count);
  std::map<std::uint32_t, TracedSteps> kernels;
  for (const preload::Event& span : spans) {
    if (span.deed != preload::Deed::kernel_ran) continue;
    const auto [kernel, is_new] = kernels.try_emplace(span.signature, TracedSteps{span.start});
    kernel->second.to = span.start;
    kernel->second.count += is_new ? 0 : 1;
  }
  double least_miss = once_a_step_tolerance;
  for (const auto& [signature, kernel] : kernels) {
    if (kernel.count * 2 < times.size()) continue;
    const double miss =
        std::abs(std::log(static_cast<double>(kernel.to - kernel.from) / static_cast<double>(kernel.count) / period));
    if (miss < least_miss) best = kernel;
    least_miss = std::min(least_miss, miss);
  }
  return best;
}

/// The time in each step that spans of these kinds cover, counting gaps of up to `bridged` between them.
template <class Counts>
Seconds covered(Events spans, const TracedSteps& steps, Counts counts, Duration bridged = {}) {
  std::int64_t total = 0;
  std::int64_t reached = steps.from;
  for (const preload::Event& span : spans) {
    const std::int64_t end = std::min(span.end(), steps.to);
    if (!counts(span.deed) || end <= reached || span.start >= steps.to) continue;
    total += end - (span.start - reached <= bridged.count() ? reached : span.start);
    reached = end;
  }
  return Seconds{Duration{total}} / steps.count;
}

GpuTime device_time(Events spans, std::span<const Duration> times) {
  using enum preload::Deed;
  const TracedSteps steps = steps_on_card(spans, times);
  const auto any = [](preload::Deed /*deed*/) { return true; };
  const Seconds kernels = covered(spans, steps, [](preload::Deed deed) { return deed == kernel_ran; });
  const Seconds with_exchanges = covered(spans, steps, [](preload::Deed deed) { return deed != copy_ran; });
  const Seconds all = covered(spans, steps, any);
  const auto count = std::ranges::count_if(spans, [&](const preload::Event& span) {
    return span.deed == kernel_ran && span.start >= steps.from && span.start < steps.to;
  });
  return {.method = BusyMethod::trace,
          .kernels = kernels,
          .exchanges = with_exchanges - kernels,
          .copies = all - with_exchanges,
          .gaps = covered(spans, steps, any, longest_queued_gap) - all,
          .kernel_count = static_cast<double>(count) / static_cast<double>(steps.count),
          .copying = covered(spans, steps, [](preload::Deed deed) { return deed == copy_ran; })};
}

void trim_start(preload::Event& span, std::int64_t excess) {
  excess = std::min(excess, span.length);
  span.start += excess;
  span.length -= excess;
}

/// On an idle stream the first event comes at once, and the work only when its call has handed it over.
std::vector<preload::Event> without_brackets(Events timed) {
  std::map<std::pair<int, std::uint32_t>, std::int64_t> stream_ends;
  return mapped(timed, [&](preload::Event span) {
    const std::int64_t event = std::min<std::int64_t>(span.amount, slowest_event.count());
    // Behind other work, only the two events ahead of this work lie between them.
    const bool was_idle = span.start - std::exchange(stream_ends[{span.thread, span.stream}], span.end()) >
                          2 * event + bracket_excess.count();
    const bool came_late = was_idle && !span.holds_host && span.cpu < span.length;
    trim_start(span, std::max(event, came_late ? span.cpu : 0) + bracket_excess.count());
    return span;
  });
}

/// Another process's turn on the card falls between two events by chance. The same launch of other steps shows that.
void remove_turns(std::span<preload::Event> spans, std::uint32_t anchor) {
  std::map<std::pair<std::uint32_t, int>, std::vector<preload::Event*>> launches;
  std::map<std::uint32_t, int> in_step;
  for (preload::Event& span : spans) {
    if (span.signature == anchor) in_step.clear();
    if (span.deed == preload::Deed::kernel_ran) launches[{span.signature, in_step[span.signature]++}].push_back(&span);
  }
  for (const auto& [launch, alike] : launches) {
    const auto lengths = mapped(alike, [](const auto* span) { return static_cast<double>(span->length); });
    const auto usual = static_cast<std::int64_t>(quantile(lengths, 0.5));
    for (preload::Event* span : alike) {
      if (span->length - usual > shortest_turn.count()) trim_start(*span, span->length - usual);
    }
  }
}

}  // namespace

std::string method_text(BusyMethod method) {
  switch (method) {
    case BusyMethod::trace:
      return "traced";
    case BusyMethod::events:
      return "timed with CUDA events";
    case BusyMethod::nvml:
      return "estimated from NVML";
    case BusyMethod::waits:
      return "estimated from its waits";
  }
  return {};
}

std::map<int, GpuTime> gpu_time_from_trace(Events trace, std::span<const Duration> times, int cycle) {
  std::map<int, std::vector<preload::Event>> devices;
  for (const preload::Event& span : trace) devices[span.thread].push_back(span);
  std::map<int, GpuTime> found;
  for (auto& [device, spans] : devices) {
    std::ranges::sort(spans, {}, &preload::Event::start);
    const auto first = std::ranges::lower_bound(times, Duration{spans.front().start});
    const auto last = std::ranges::upper_bound(times, Duration{spans.back().end()});
    const auto steps = (last - first - 1) / cycle * cycle;
    if (steps > 0) found[device] = device_time(spans, {first, first + steps + 1});
  }
  return found;
}

std::map<int, GpuTime> gpu_time_from_events(Events timed, std::span<const Duration> times, const StepPattern& pattern,
                                            bool shares_card) {
  auto spans = without_brackets(timed);
  if (shares_card) remove_turns(spans, pattern.anchor);
  auto found = gpu_time_from_trace(spans, times, pattern.cycle);
  for (auto& [device, time] : found) {
    time.method = BusyMethod::events;
    // The events hide the real gaps.
    time.gaps = nvml_excess_per_kernel * time.kernel_count;
  }
  return found;
}

GpuTime gpu_time_estimated(const StepCounts& counts, std::optional<double> utilisation, double link_gbps) {
  const Seconds step = counts.length / counts.steps;
  const double pinned = counts.copied() - counts.pageable;
  GpuTime time{.method = utilisation ? BusyMethod::nvml : BusyMethod::waits,
               .kernel_count = counts.launches / counts.steps,
               .copying = Seconds{(pinned / link_gbps + counts.pageable / staged_gbps) / 1e9 / counts.steps}};
  const Seconds in_line = counts.copied() > 0 ? time.copying * (1 - counts.overlapped / counts.copied()) : 0s;
  Seconds used = step * utilisation.value_or(1);
  const auto crossing = [&](double bytes) { return Seconds{bytes / link_gbps / 1e9 / counts.steps}; };
  // The link carries both directions at once.
  const double one_way = std::max(counts.uploaded, counts.downloaded);
  if (utilisation && crossing(one_way) < used * outrun_label_factor) {
    // NVML counts the time in which bytes cross the link as use too, pageable or not.
    used -= std::min(crossing(counts.copied() - counts.overlapped), used);
    const double beside = std::min(counts.overlapped, one_way);
    if (crossing(beside) > used * copies_hide_kernels_from) time.doubt = used / 2;
    used -= time.doubt;
  } else if (!utilisation && counts.queue_full < counts.length * queue_stays_full_from) {
    used = std::clamp<Seconds>(counts.waited / counts.steps - in_line, 0s, step);
  }
  time.gaps = std::min<Seconds>(nvml_excess_per_kernel * time.kernel_count, used / 2);
  time.kernels = used - time.gaps;
  time.copies = std::clamp<Seconds>(std::max(in_line, time.copying - used), 0s, step - used);
  return time;
}

bool is_in_doubt(const GpuTime& estimated, const StepCounts& counts) {
  const double beside = counts.kernel_streams > 1 ? 1 : counts.overlapped / std::max(counts.copied(), 1.0);
  return estimated.method == BusyMethod::waits || counts.exchanges > 0 ||
         estimated.copying.count() * counts.rate() * beside >= least_doubt;
}

GpuTime within_use(GpuTime timed, Seconds use) {
  timed.gaps = std::min(timed.gaps, use / 2);
  const Seconds most = use - timed.gaps;
  timed.kernels = std::clamp(timed.kernels, most - timed.copying - timed.exchanges, most);
  return timed;
}

}  // namespace hostpace
