#include "job/live_trials.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hostpace {
namespace {

constexpr Duration shortest_settling = 75ms;
// The scheduler takes some tens of ticks to spread new threads.
constexpr Duration load_settling = 150ms;
// The adaptive wait learns of its neighbours over about twice the quarter second in which it forgets.
constexpr Duration learning_time = 600ms;
// It stays cautious for up to this long once they have gone.
constexpr Duration forgetting_time = 1s;
constexpr Duration command_settling = 300ms;
constexpr int settling_steps = 2;
// A job that runs ahead first fills or empties the driver's queue of about a thousand launches.
constexpr double settling_calls = 2500;
constexpr Duration longest_settling = 10s;
constexpr Duration longest_queue_settling = 1s;
// On shared cores a job has good and bad spells of some tenths of a second, and settling takes longer too.
constexpr int shared_trial_factor = 2;
// A quota starts with a full allowance, and acts once in each period.
constexpr int quota_settling_periods = 2;
constexpr int quota_trial_periods = 5;

// Loaders that take less are never short of CPU before the launching thread is.
constexpr double least_loader_cores = 0.2;
// CPU time per batch rises when loaders share caches and cores.
constexpr double loader_headroom = 1.3;
// PyTorch keeps two batches ready for each loader, and more arrive while those are used up.
constexpr int batches_ahead_per_loader = 3;
// A step that takes this many times the usual has waited for its batch.
constexpr int stalled_steps = 2;
constexpr Duration stall_margin = 30ms;
// One batch's time varies by a tenth or more.
constexpr Duration shortest_loader_trial = 750ms;
constexpr Duration slow_loader_round = 100ms;

constexpr int most_moves = 3;

bool loaders_are_saturated(const JobWindow& window) {
  return std::ranges::all_of(window.ranks, [&](const Rank& rank) {
    return loaders_of(window.seen, rank.counts.process, window.rank_ids(), rank.counts.threads).saturated;
  });
}

bool has_stalls(const JobWindow& window) {
  return !window.seen.is_throttled() && std::ranges::all_of(window.ranks, [](const Rank& rank) {
    return rank.counts.longest_step > rank.counts.median_step * stalled_steps + stall_margin;
  });
}

void require_new_wait(const JobWindow& window, const WaitsSeen& before, const WaitsSeen& after) {
  const StepCounts& counts = window.ranks.front().counts;
  if (counts.waits == counts.polled_waits) return;
  if (after.waits() == before.waits())
    throw std::runtime_error("the job has its wait from a `hostpace wrap` of its own");
  const auto unchanged = after[preload::Counter::unchanged_waits] - before[preload::Counter::unchanged_waits];
  if (unchanged * 2 > after.waits() - before.waits()) throw std::runtime_error("the driver did not take that wait");
}

}  // namespace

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
  for (auto [trial, window] : trials) {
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
    for (const auto& [cause, share] : host_losses(time.losses))
      cell.losses[cause] += share / static_cast<double>(trials.size());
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

LiveTrials::LiveTrials(JobStage& stage, JobRun& run, JobObserver& observer, const JobWindow& usual)
    : stage_(stage),
      run_(run),
      observer_(observer),
      usual_(usual),
      place_(place_of(stage.host, usual)),
      cycle_(loader_cycle(usual)),
      queues_are_empty_(loaders_are_saturated(usual)),
      waits_for_loaders_(queues_are_empty_ || std::ranges::any_of(job_time(usual).ranks, &RankTime::sleeps_for_input)) {
  for (const Rank& rank : usual.ranks) {
    step_ = std::max(step_, std::chrono::round<Duration>(rank.counts.length / rank.counts.steps));
    loader_cores_ += loaders_of(usual.seen, rank.counts.process, usual.rank_ids(), rank.counts.threads).cpu_cores;
  }
}

bool LiveTrials::has_slow_loaders() const {
  return cycle_ > 1 && loader_cores_ >= least_loader_cores && step_ * cycle_ >= slow_loader_round;
}

bool LiveTrials::shares_cores(const Config& config) const {
  const Observation& seen = usual_.seen;
  return config.has_load() || config.cores < seen.cpu_cores() - least_loader_cores ||
         shortage_on(seen, seen.allowed).contains(Cause::neighbours);
}

bool LiveTrials::may_starve_loaders(const Config& config) const {
  const double cores = config.quota > 0 ? std::min<double>(config.cores, config.quota) : config.cores;
  const bool as_usual = config.cores == std::ssize(place_.cpus) && config.quota == 0 && !config.has_load();
  // Another cell may have let loaders get ahead that never do so by themselves.
  return loader_cores_ >= least_loader_cores && (!as_usual || waits_for_loaders_) &&
         (!config.load_command.empty() || cores - config.load < usual_.seen.cpu_cores() * loader_headroom);
}

/// Batches that were fetched ahead would hide a shortage for many seconds. From empty queues, a job goes at once as
/// fast as its loaders or its GPU allow. So the loaders are held on one CPU until the job first waits for them.
bool LiveTrials::empty_queues(Confinement& confinement) {
  const CpuSet one{*place_.cpus.rbegin()};
  confinement.apply([&](pid_t rank, pid_t thread, const CpuSet& own) {
    const auto found = std::ranges::find(place_.ranks, rank, &JobPlace::Rank::id);
    return found == place_.ranks.end() || found->launching.contains(thread) ? own : one;
  });
  return observer_.await_more_steps(cycle_ * batches_ahead_per_loader + settling_steps, longest_settling,
                                    step_ * stalled_steps + stall_margin);
}

/// The batch that each loader had begun was made partly under other conditions, so a whole round of them is let pass.
int LiveTrials::steps_to_settle(const Config& config) {
  const bool was_starved = std::exchange(was_starved_, may_starve_loaders(config));
  // The window starts with the step after these.
  return waits_for_loaders_ || was_starved || was_starved_ ? std::max(cycle_ - 1, settling_steps) : settling_steps;
}

bool LiveTrials::settle(const Config& config) {
  Duration least = !config.load_command.empty() ? command_settling
                   : config.load > 0            ? load_settling
                                                : shortest_settling;
  if (config.wait == WaitMode::adaptive)
    least = shares_cores(config) ? learning_time : std::max(least, neighbours_forgotten_at_ - monotonic_now());
  if (config.quota > 0) least = std::max(least, quota_settling_periods * quota_period);
  const Duration start = monotonic_now();
  const StepCounts& usual = usual_.ranks.front().counts;
  const int queue_steps =
      usual.waits < usual.steps / 2.0 ? static_cast<int>(settling_calls * usual.steps / usual.calls) : 0;
  return observer_.await_more_steps(steps_to_settle(config), longest_settling) &&
         observer_.await_more_steps(queue_steps, longest_queue_settling) &&
         observer_.pause(start + least - monotonic_now());
}

std::optional<JobTrial> LiveTrials::run(const Config& config, Duration length, std::uint64_t seed, bool is_late) {
  Confinement confinement{stage_.keeper, run_.pid(), usual_.rank_ids()};
  if (may_starve_loaders(config) && !queues_are_empty_ && !empty_queues(confinement)) return std::nullopt;
  Conditions conditions{stage_, place_, config, seed};
  conditions.impose_on(run_);
  if (shares_cores(config)) length *= shared_trial_factor;
  if (has_slow_loaders() && !is_late) length = std::max(length, shortest_loader_trial);
  if (config.quota > 0 || usual_.seen.is_throttled())
    length = std::max<Duration::rep>((length + quota_period - 1ns) / quota_period, quota_trial_periods) * quota_period;
  const CpuSet rest = difference(stage_.host.allowed(), conditions.cpus());
  const ThreadPin aside{rest.empty() ? stage_.host.allowed() : rest};

  for (int move = 0; move < most_moves; ++move) {
    conditions.confine(confinement);
    if (!settle(config)) return std::nullopt;
    // The driver starts the thread that holds copies when the first is held.
    if (config.link) conditions.confine(confinement);
    const CpuReading before = conditions.read_load();
    const WaitsSeen waits_before = stage_.tally.seen();
    auto window = observer_.window(length, cycle_);
    if (!window) return std::nullopt;
    if (config.wait == WaitMode::adaptive && shares_cores(config))
      neighbours_forgotten_at_ = monotonic_now() + forgetting_time;
    if (!confinement.holds()) continue;
    if (config.wait != WaitMode::automatic) require_new_wait(*window, waits_before, stage_.tally.seen());

    queues_are_empty_ =
        loaders_are_saturated(*window) && (window->rate() < usual_.rate() * saturated_from || has_stalls(*window));
    Sample load;
    add_cpu_figures(load, before, conditions.read_load(), config.cores);
    load.erase(Metric::cpu_cores);
    load[Metric::outside_cores] = std::max(window->seen.others_on(conditions.cpus()) - load[Metric::load_cores], 0.0);
    load.merge(job_sample(*window));
    return JobTrial{{load, conditions.read_back()}, std::move(*window)};
  }
  throw std::runtime_error("the job keeps setting its own affinity, which undoes the cell's cores");
}

}  // namespace hostpace
