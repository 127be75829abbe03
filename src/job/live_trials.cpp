#include "job/live_trials.hpp"

#include <algorithm>

namespace hostpace {
namespace {

constexpr Duration shortest_settling = 75ms;
// The scheduler takes some tens of ticks to spread new threads.
constexpr Duration load_settling = 150ms;
// The adaptive wait learns of its neighbours over about twice the quarter second in which it forgets.
constexpr Duration learning_time = 600ms;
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

// A cell's tail and losses are taken from its first trials, and then from one in so many.
constexpr int first_full_trials = 2;
constexpr int trials_for_each_full = 8;
constexpr Duration brief_trial = 100ms;
constexpr Duration brief_settling = 25ms;
constexpr Duration brief_load_settling = 50ms;
// With fewer, a mean of rates would favour the windows that missed a slow step.
constexpr int longest_steps_in_brief_trial = 4;

// Loaders that take less are never short of CPU before the launching thread is.
constexpr double least_loader_cores = 0.2;
// CPU time per batch rises when loaders share caches and cores.
constexpr double loader_headroom = 1.3;
// PyTorch keeps two batches ready for each loader, and more arrive while those are used up.
constexpr int batches_ahead_per_loader = 3;
// A job that takes batches a quarter faster than they come has used up those two after so many from each loader.
constexpr int most_draining_rounds = 10;
constexpr Duration longest_draining = 2s;
// A rate that is further than this from the usual one is not the loaders' own.
constexpr double usual_rate_margin = 0.03;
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

LiveTrials::LiveTrials(JobStage& stage, JobRun& run, JobObserver& observer, const JobWindow& usual, Lengths lengths)
    : stage_(stage),
      run_(run),
      observer_(observer),
      usual_(usual),
      lengths_(lengths),
      place_(place_of(stage.host, usual)),
      cycle_(loader_cycle(usual)),
      queues_are_empty_(loaders_are_saturated(usual)),
      waits_for_loaders_(queues_are_empty_ || std::ranges::any_of(job_time(usual).ranks, &RankTime::sleeps_for_input)) {
  for (const Rank& rank : usual.ranks) {
    step_ = std::max(step_, std::chrono::round<Duration>(rank.counts.length / rank.counts.steps));
    longest_step_ = std::max(longest_step_, std::chrono::round<Duration>(rank.counts.longest_step));
    loader_cores_ += loaders_of(usual.seen, rank.counts.process, usual.rank_ids(), rank.counts.threads).cpu_cores;
  }
}

/// Whether a round of their batches is too long for a trial of the usual length.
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

bool LiveTrials::may_be_brief(const Visits& visits) const {
  return lengths_ == Lengths::brief && visits.count >= first_full_trials && visits.count % trials_for_each_full != 0;
}

/// Batches that were fetched ahead would hide a shortage for many seconds. From empty queues, a job goes at once as
/// fast as its loaders or its GPU allow. So the loaders are held on one CPU until the job first waits for them.
bool LiveTrials::empty_queues(Confinement& confinement) {
  if (loader_cores_ <= 1) return true;
  const CpuSet one{*place_.cpus.rbegin()};
  confinement.apply([&](pid_t rank, pid_t thread, const CpuSet& own) {
    const auto found = std::ranges::find(place_.ranks, rank, &JobPlace::Rank::id);
    return found == place_.ranks.end() || found->launching.contains(thread) ? own : one;
  });
  // On one CPU, they still make a part of what the job takes.
  const double rounds = batches_ahead_per_loader / (1 - 1 / loader_cores_);
  queues_are_empty_ = rounds <= most_draining_rounds;
  const auto steps = static_cast<int>(cycle_ * (queues_are_empty_ ? rounds : batches_ahead_per_loader));
  return observer_.await_more_steps(steps + settling_steps, longest_settling, step_ * stalled_steps + stall_margin);
}

/// Where one CPU is about enough for the loaders, or they mostly sleep, the job must empty their queues in the cell.
bool LiveTrials::use_up_batches(const Config& config) {
  if (may_starve_loaders(config))
    return queues_are_empty_ || observer_.await_more_steps(cycle_ * most_draining_rounds, longest_draining);
  // While it outruns loaders that usually hold it up, it lives on what they fetched during a slower cell.
  for (int round = 0; waits_for_loaders_ && loaders_got_ahead_ && round < most_draining_rounds; ++round) {
    const auto window = observer_.window(shortest_settling, cycle_);
    if (!window) return false;
    if (window->rate() < usual_.rate() * (1 + usual_rate_margin)) break;
  }
  return true;
}

/// The batch that each loader had begun was made partly under other conditions, so a whole round of them is let pass.
int LiveTrials::steps_to_settle(const Config& config, const Visits& visits) {
  const bool was_starved = std::exchange(was_starved_, may_starve_loaders(config));
  // Whatever a change upsets is over within a small part of a long step.
  const int least = step_ > load_settling ? 0 : may_be_brief(visits) ? 1 : settling_steps;
  // The window starts with the step after these.
  return waits_for_loaders_ || was_starved || was_starved_ ? std::max(cycle_ - 1, least) : least;
}

Duration LiveTrials::time_to_settle(const Config& config, const Visits& visits) const {
  Duration least = config.load > 0 ? load_settling : shortest_settling;
  if (may_be_brief(visits)) least = shares_cores(config) ? brief_load_settling : brief_settling;
  if (!config.load_command.empty()) least = command_settling;
  if (config.wait == WaitMode::adaptive && visits.count == 0 && shares_cores(config)) least = learning_time;
  return config.quota > 0 ? std::max(least, quota_settling_periods * quota_period) : least;
}

bool LiveTrials::settle(const Config& config, const Visits& visits) {
  const Duration end = monotonic_now() + time_to_settle(config, visits);
  const StepCounts& usual = usual_.ranks.front().counts;
  const int queue_steps = usual.runs_ahead() ? static_cast<int>(settling_calls * usual.steps / usual.calls) : 0;
  return (visits.loaders_rested || use_up_batches(config)) &&
         observer_.await_more_steps(steps_to_settle(config, visits), longest_settling) &&
         observer_.await_more_steps(queue_steps, longest_queue_settling) && observer_.pause(end - monotonic_now());
}

Duration LiveTrials::full_length(const Config& config, Duration asked) const {
  Duration length = shares_cores(config) ? asked * shared_trial_factor : asked;
  if (has_slow_loaders() && lengths_ == Lengths::full) length = std::max(length, shortest_loader_trial);
  if (config.quota == 0 && !usual_.seen.is_throttled()) return length;
  return std::max<Duration::rep>((length + quota_period - 1ns) / quota_period, quota_trial_periods) * quota_period;
}

/// Nothing is gained by a trial that is shorter than its settling was.
Duration LiveTrials::brief_length(const Config& config, Duration settling) const {
  if (config.quota > 0 || usual_.seen.is_throttled()) return Duration::max();
  return std::max({brief_trial * (shares_cores(config) ? shared_trial_factor : 1),
                   longest_step_ * longest_steps_in_brief_trial, settling});
}

std::optional<JobTrial> LiveTrials::run(std::size_t cell, const Config& config, Duration length, std::uint64_t seed) {
  Visits& visits = visits_[cell];
  Confinement confinement{stage_.keeper, run_.pid(), usual_.rank_ids()};
  if (may_starve_loaders(config) && !queues_are_empty_ && !visits.loaders_rested && !empty_queues(confinement))
    return std::nullopt;
  Conditions conditions{stage_, place_, config, seed};
  conditions.impose_on(run_, static_cast<unsigned>(cell) + 1);
  const Duration full = full_length(config, length);
  const CpuSet rest = difference(stage_.host.allowed(), conditions.cpus());
  const ThreadPin aside{rest.empty() ? stage_.host.allowed() : rest};

  for (int move = 0; move < most_moves; ++move) {
    conditions.confine(confinement);
    const Duration confined_at = monotonic_now();
    if (!settle(config, visits)) return std::nullopt;
    length = may_be_brief(visits) ? std::min(full, brief_length(config, monotonic_now() - confined_at)) : full;
    // The driver starts the thread that holds copies when the first is held.
    if (config.link) conditions.confine(confinement);
    const CpuReading before = conditions.read_load();
    const WaitsSeen waits_before = stage_.tally.seen();
    auto window = observer_.window(length, cycle_);
    if (!window) return std::nullopt;
    if (!confinement.holds()) continue;
    if (config.wait != WaitMode::automatic) require_new_wait(*window, waits_before, stage_.tally.seen());

    const bool saturated = loaders_are_saturated(*window);
    queues_are_empty_ = saturated && (window->rate() < usual_.rate() * saturated_from || has_stalls(*window));
    loaders_got_ahead_ = !saturated && window->rate() < usual_.rate() * (1 - usual_rate_margin);
    visits = {visits.count + 1, !waits_for_loaders_ && !saturated};
    Sample load;
    add_cpu_figures(load, before, conditions.read_load(), config.cores);
    load.erase(Metric::cpu_cores);
    load[Metric::outside_cores] = std::max(window->seen.others_on(conditions.cpus()) - load[Metric::load_cores], 0.0);
    load.merge(job_sample(*window));
    return JobTrial{{load, conditions.read_back()}, std::move(*window), length < full};
  }
  throw std::runtime_error("the job keeps setting its own affinity, which undoes the cell's cores");
}

}  // namespace hostpace
