#include "job/gpu_time.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/costs.hpp"
#include "input/ranges.hpp"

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
// What two events add to the time of the work between them.
constexpr Duration bracket_excess = 2500ns;
// The most that a card's clock gains on the host's.
constexpr double clock_drift = 200e-6;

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

/// On an idle stream the first event comes at once, and the work only when its call has handed it over. The least time
/// that any event has lately taken to come shows when that was, by the card's clock.
std::vector<preload::Event> without_brackets(Events timed) {
  struct Delay {
    std::int64_t at;
    std::int64_t least;
  };
  std::map<int, Delay> delays;
  return mapped(timed, [&](preload::Event span) {
    const std::int64_t called = span.start - span.amount;
    Delay& delay = delays.try_emplace(span.thread, Delay{called, span.amount}).first->second;
    const auto drift = std::llround(static_cast<double>(std::abs(called - delay.at)) * clock_drift);
    delay = {called, std::min<std::int64_t>(delay.least + drift, span.amount)};
    const std::int64_t late = span.holds_host ? 0 : std::max<std::int64_t>(delay.least + span.cpu - span.amount, 0);
    const std::int64_t excess = std::min(late + bracket_excess.count(), span.length);
    span.start += excess;
    span.length -= excess;
    return span;
  });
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

std::map<int, GpuTime> gpu_time_from_events(Events timed, std::span<const Duration> times, int cycle) {
  auto found = gpu_time_from_trace(without_brackets(timed), times, cycle);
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
