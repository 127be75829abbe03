#include "job/job_trial.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hostpace {

Sample job_sample(const JobWindow& window) {
  Sample sample{{Metric::steps_per_s, window.rate()},
                {Metric::slowest_steps_per_s, window.rate()},
                {Metric::cpu_cores, window.seen.cpu_cores()},
                {Metric::load_cores, 0}};
  for (const Rank& rank : window.ranks) {
    const StepCounts& counts = rank.counts;
    const auto keep = [&](Metric metric, double value) { sample[metric] = std::max(sample[metric], value); };
    sample[Metric::slowest_steps_per_s] = std::min(sample[Metric::slowest_steps_per_s], counts.rate());
    keep(Metric::step_p50_us, Microseconds{counts.median_step}.count());
    keep(Metric::step_p99_us, Microseconds{counts.slow_step}.count());
    if (const double gbps = counts.copied() / counts.length.count() / 1e9; gbps >= 0.01)
      sample[Metric::copied_gbps] += gbps;
    const ProcessActivity* process = window.seen.find(counts.process);
    if (process == nullptr) continue;
    for (const ThreadActivity& thread : process->threads) {
      if (!counts.threads.contains(thread.id)) continue;
      sample[Metric::sleeps_per_step] += thread.sleeps_per_s / window.rate();
      sample[Metric::preemptions_per_step] += thread.preemptions_per_s / window.rate();
    }
  }
  if (window.seen.throttled_share) sample[Metric::throttled_share] = *window.seen.throttled_share;
  return sample;
}

void set_trials(CellResult& cell, std::span<const JobTrial> trials, const JobProfile& profile) {
  if (!cell.error.empty()) return;
  cell.trials.clear();
  cell.estimates.clear();
  cell.losses.clear();
  std::vector<std::string> windows;
  const auto full_trials = static_cast<double>(std::ranges::count(trials, false, &JobTrial::is_brief));
  for (auto [trial, window, is_brief] : trials) {
    for (std::size_t index = 0; index < window.ranks.size(); ++index) {
      Rank& rank = window.ranks[index];
      const Rank& usual = profile.usual.ranks.at(index % profile.usual.ranks.size());
      rank.cards = usual.cards;
      // A trial does not read it.
      const WaitMode wait = cell.config.wait;
      rank.counts.waiting_cpu = wait == WaitMode::automatic ? usual.counts.waiting_cpu : traits_of(wait).polls ? 1 : 0;
      if (!cell.config.link) continue;
      const auto bytes = static_cast<std::uint64_t>(rank.counts.copied() / rank.counts.steps) / rank.cards.size();
      for (auto& [bus_id, time] : rank.cards)
        time.copies += std::max<Seconds>(copy_time(*cell.config.link, {bytes}) - time.copying, 0s);
    }
    const JobTime time = job_time(window.ranks.empty() ? profile.usual : window);
    trial.sample[Metric::gpu_busy] = time.busy;
    if (is_brief) {
      trial.sample.erase(Metric::step_p99_us);
      trial.sample.erase(Metric::outside_cores);
    } else {
      for (const auto& [cause, share] : host_losses(time.losses)) cell.losses[cause] += share / full_trials;
    }
    // Empty losses would be taken for unknown ones.
    cell.losses.try_emplace(Cause::launching);
    cell.read_back = std::move(trial.read_back);
    cell.add(std::move(trial.sample));
    if (window.ranks.empty()) continue;
    const StepCounts& first = window.ranks.front().counts;
    windows.push_back(
        fmt::format("{:.6f} {:.6f}", Seconds{first.start}.count(), Seconds{first.start + first.length}.count()));
  }
  if (!windows.empty()) cell.read_back["windows_s"] = windows;
}

}  // namespace hostpace
