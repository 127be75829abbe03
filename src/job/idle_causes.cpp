#include "job/idle_causes.hpp"

#include <algorithm>

namespace hostpace {
namespace {

// Less of other work than this, in cores and as a share of the job's own, is the machine's usual noise.
constexpr double least_neighbours_cores = 0.15;
constexpr double least_neighbours_share = 0.05;
// Loaders that are the limit want a CPU nearly always. This leaves room for their turns and their epochs.
constexpr double loaders_saturated_from = 0.6;
// From a kernel's end to the start of the next, for a thread that spins and launches at once.
constexpr Duration spinning_round_trip = 6us;
// A framework's time for one launch, in which the kernels before it run.
constexpr Duration framework_launch = 20us;
// From a kernel's end until a thread that a host callback wakes is running.
constexpr Duration callback_round_trip = 300us;
// Threads that take longer over the bytes that they upload do more than copy them.
constexpr double slowest_staging_bytes_per_s = 3e9;
// In each step, while its threads wake one another: for the backward pass, and for Python's lock.
constexpr Duration longest_hand_overs = 1ms;
// Ranks whose rates are this close go in lockstep, or as good as.
constexpr double lockstep_tolerance = 0.04;
// Of the time: how much less the slowest rank must wait than the others.
constexpr double least_lead = 0.05;

void add_scaled(Losses& sum, const Losses& more, double factor) {
  for (const auto& [cause, share] : more) sum[cause] += share * factor;
}

RankTime thread_time(const JobWindow& window, const StepCounts& counts) {
  RankTime time{.id = counts.process,
                .rate = counts.rate(),
                .waiting = std::min(counts.waited / counts.length / counts.loops, 1.0),
                .waiting_cpu = counts.waiting_cpu,
                .loaders = loaders_of(window.seen, counts.process, window.rank_ids(), counts.threads)};
  const ProcessActivity* process = window.seen.find(counts.process);
  if (process == nullptr) return time;
  double running = process->cpu_cores;
  double queued = 0;
  double busiest = 0;
  time.allowed = process->allowed;
  for (const ThreadActivity& thread : process->threads) {
    // What is left of the process's time includes launching threads that came and went.
    if (!counts.threads.contains(thread.id)) {
      running -= thread.cpu_cores;
      continue;
    }
    if (queued == 0) time.allowed = thread.allowed;
    queued += thread.queued.value_or(0);
    time.sleeps_per_s += thread.sleeps_per_s;
    busiest = std::max(busiest, thread.cpu_cores);
  }
  time.second_cores = std::max(running - busiest, 0.0);
  const double demand = std::max(running + queued, 1e-9);
  const double awake = std::min(demand, 1.0);
  time.running = awake * running / demand;
  time.queued = awake - time.running;
  // Reading a thread's CPU clock can cost it a shared core, so the waits that were timed seem to use too little.
  // Whatever CPU time does not fit outside the waits was spent in them.
  const double waited = counts.waited / counts.length;
  const double outside = static_cast<double>(counts.threads.size()) - waited;
  if (waited > 0) time.waiting_cpu = std::max(time.waiting_cpu, std::min((running - outside) / waited, 1.0));
  // A spinning wait is on a CPU, or queued for one, as much as the rest of the thread's time is.
  const double awake_in_waits = std::min(time.waiting_cpu * demand / std::max(running, 1e-9), 1.0);
  time.asleep = std::max(1 - awake - time.waiting * (1 - awake_in_waits), 0.0);
  const double on_cpu = std::min(time.waiting_cpu, running / demand);
  time.working_cores = std::max(running - waited * on_cpu, 0.0);
  return time;
}

double share_of(const Rank& rank, Seconds GpuTime::* part) {
  const Seconds sum = sum_of(rank.cards, [&](const auto& card) { return card.second.*part; });
  return sum.count() * rank.counts.rate() / static_cast<double>(std::max<std::size_t>(rank.cards.size(), 1));
}

/// JAX waits for a callback from the driver, which is no wait of CUDA's. So where a job seldom waits by name, its sleep
/// is taken for waiting, as far as its GPU works meanwhile, or its threads that stage copies.
void find_hidden_waits(const Observation& seen, const Rank& rank, RankTime& time) {
  const StepCounts& counts = rank.counts;
  if (counts.waits * 2 >= counts.steps || seen.is_throttled() || (time.loaders.saturated && time.loaders.are_processes))
    return;
  const double at_work =
      share_of(rank, &GpuTime::kernels) + share_of(rank, &GpuTime::gaps) + share_of(rank, &GpuTime::copies);
  const double launching = std::min(framework_launch * counts.launches / counts.length, time.running);
  const double round_trips = callback_round_trip * counts.steps / counts.length;
  const double staging = time.loaders.are_processes || time.loaders.saturated ? 0 : time.loaders.cpu_cores;
  time.hidden_waiting = std::clamp(at_work + staging + round_trips - launching - time.waiting, 0.0, time.asleep);
  time.asleep -= time.hidden_waiting;
  time.waiting += time.hidden_waiting;
  time.awaited_staging =
      std::min({staging, time.hidden_waiting, counts.uploaded / slowest_staging_bytes_per_s / counts.length.count()});
}

/// The time that a rank could spare: in exchanges, or asleep with no loader to blame.
double slack_of(const Rank& rank, const RankTime& time) {
  return share_of(rank, &GpuTime::exchanges) + (time.loaders.saturated ? 0 : time.asleep);
}

/// What a rank sleeps for, when that is not its peers.
Losses sleep_causes(const Observation& seen, const RankTime& time) {
  // Recent kernels take a throttled thread off the run queue, and it then looks asleep.
  if (shortage_on(seen, time.allowed).contains(Cause::quota) && seen.throttled_share > 0.5) return {{Cause::quota, 1}};
  const Loaders& loaders = time.loaders;
  // More loaders cannot help threads that already queue for a CPU.
  const auto unless_queued = [&](Cause cause, double queued, double ran, const CpuSet& cpus) {
    const double short_of_cpu = std::clamp(queued / (queued + ran) * 4 - 0.2, 0.0, 1.0);
    Losses causes{{cause, 1 - short_of_cpu}};
    add_scaled(causes, shortage_on(seen, cpus), short_of_cpu);
    return causes;
  };
  if (loaders.saturated) return unless_queued(Cause::loaders, loaders.queued, loaders.cpu_cores, loaders.allowed);
  // A parallel region ends only when each of its threads has had a CPU.
  if (const Pool& pool = loaders.pool; pool.queued >= RankTime::telling_share)
    return unless_queued(Cause::storage, pool.queued, pool.cpu_cores(), time.allowed);
  return {{Cause::storage, 1}};
}

/// Pinned copies cost a thread nothing, so they hold it back only for as long as it waits. It may wait where no call
/// shows that, but hardly while the card has time to spare.
double telling_copies(const Rank& rank, const RankTime& time, double idle, double staged) {
  double copies = share_of(rank, &GpuTime::copies);
  // One beside the kernels often starts while the thread still prepares them. That costs nothing, if they could hide
  // it.
  if (rank.counts.overlapped * 2 > rank.counts.copied()) {
    const double beyond_kernels = share_of(rank, &GpuTime::copying) - share_of(rank, &GpuTime::kernels);
    copies = std::min(copies, std::max({copies - time.working_cores, beyond_kernels, 0.0}));
  }
  if (idle - copies < 1 - saturated_from) return copies;
  return std::min(copies, copies * staged + time.waiting + time.asleep + time.queued);
}

/// `idle` is what the card has left after the kernels of every rank on it. `lead` is how long this rank waits for
/// others, and `elsewhere` how long its other cards work.
Losses rank_losses(const Observation& seen, const Rank& rank, const RankTime& time, double idle, double lead,
                   double elsewhere) {
  Losses losses;
  losses[Cause::gpu] = take_from(idle, share_of(rank, &GpuTime::gaps));
  const double exchanges = take_from(idle, share_of(rank, &GpuTime::exchanges));
  const double staged = rank.counts.pageable / std::max(rank.counts.copied(), 1.0);
  const double copies = take_from(idle, telling_copies(rank, time, idle, staged));
  // A thread that is kept from its core drags out the copies that it stages.
  const double dragged = copies * staged * time.queued / std::max(time.queued + time.running, 1e-9);
  // Kernels may hide a part of that staging, as they do of the thread's own work.
  const double staging =
      time.awaited_staging * std::min(idle / std::max(time.awaited_staging + time.running, 1e-9), 1.0);
  losses[Cause::copies] = copies - dragged + take_from(idle, staging);
  idle += dragged;

  const bool hands_over = rank.counts.helpers() > 0 && !time.loaders.saturated && !seen.is_throttled();
  const double hand_overs = std::min(Seconds{longest_hand_overs}.count() * time.rate, RankTime::telling_share);
  const double asleep = std::max(time.asleep - (hands_over ? hand_overs : 0), 0.0);
  // The thread's own work overlaps the kernels ahead of it, so its lost time is the first to blame.
  const double lost = asleep + time.queued;
  const double scale = lost > 0 ? take_from(idle, lost) / lost : 0;
  const double for_peers = std::clamp(lead - exchanges, 0.0, asleep);
  losses[Cause::peers] = exchanges + for_peers * scale;
  add_scaled(losses, sleep_causes(seen, time), (asleep - for_peers) * scale);
  add_scaled(losses, shortage_on(seen, time.allowed), time.queued * scale);

  const double round_trips = take_from(idle, rank.counts.waits * (spinning_round_trip / rank.counts.length));
  // Only a wait can be late, so without any the rest is launching.
  const double own = rank.counts.waits > 0 ? std::max(1 - time.waiting - asleep, 0.0) : 1;
  losses[Cause::launching] = take_from(idle, own);
  losses[Cause::peers] += take_from(idle, elsewhere);
  losses[Cause::waiting] = round_trips + idle;
  return losses;
}

void find_slowest(const JobWindow& window, JobTime& job, std::vector<double>& leads) {
  if (job.ranks.size() < 2) return;
  const auto [behind, ahead] = std::ranges::minmax_element(job.ranks, {}, &RankTime::rate);
  job.in_lockstep = behind->rate >= ahead->rate * (1 - lockstep_tolerance);
  if (!job.in_lockstep) {
    job.slowest = behind - job.ranks.begin();
    return;
  }
  std::ranges::transform(window.ranks, job.ranks, leads.begin(), slack_of);
  const auto least = std::ranges::min_element(leads);
  if (std::ranges::max(leads) - *least >= least_lead) job.slowest = least - leads.begin();
  for (const double slack = *least; double& lead : leads) lead = job.slowest ? lead - slack : 0;
}

/// Returns the part of the thread's CPU time that is work. Its time in regions includes any that it spent without a
/// CPU.
double add_to_pool(Loaders& loaders, const ThreadActivity& thread, double in_regions) {
  const double work = std::min(in_regions, thread.cpu_cores);
  ++loaders.pool.threads;
  loaders.pool.working_cores += work;
  loaders.pool.spinning_cores += thread.cpu_cores - work;
  loaders.pool.queued += thread.queued.value_or(0);
  loaders.cpu_cores += work;
  if (work > 0) loaders.queued += thread.queued.value_or(0) * work / thread.cpu_cores;
  return work;
}

}  // namespace

Losses shortage_on(const Observation& seen, const CpuSet& cpus) {
  const auto size = static_cast<double>(std::max<std::size_t>(cpus.size(), 1));
  const double others = seen.others_on(cpus);
  // Time spent throttled counts as queued too, so under a quota only full CPUs show a shortage of them.
  const bool full = others + seen.cpu_cores() >= size * saturated_from;
  if (seen.is_throttled() && (!full || seen.cpu_cores() >= seen.quota.value_or(0) * saturated_from))
    return {{Cause::quota, 1}};
  if (others < std::max(least_neighbours_cores, seen.cpu_cores() * least_neighbours_share)) return {{Cause::cores, 1}};
  // Alone, the job would have had this much more, up to what its threads want.
  const double demand = seen.demand_on(cpus);
  const double theirs = std::min(others / std::max(demand - (size - others), others), 1.0);
  // Held back, loaders want a CPU far more of the time than they would otherwise.
  const double blamed = std::max(theirs, std::min(2 * others / size, 1.0));
  return {{Cause::neighbours, blamed}, {Cause::cores, 1 - blamed}};
}

Loaders loaders_of(const Observation& seen, pid_t rank, const std::set<pid_t>& ranks,
                   const std::set<pid_t>& launching) {
  std::vector<const Activity*> helpers;
  const ProcessActivity* own = seen.find(rank);
  if (own == nullptr) return {};
  const auto processes = seen.loaders_of(rank, ranks);
  Loaders loaders{.are_processes = !processes.empty()};
  std::map<pid_t, double> pool_work_for;
  for (const ThreadActivity& thread : own->threads) {
    if (launching.contains(thread.id)) continue;
    if (thread.pool) {
      pool_work_for[thread.pool->caller] += add_to_pool(loaders, thread, thread.pool->in_regions);
    } else {
      helpers.push_back(&thread);
    }
  }
  std::vector<const Activity*> counted{processes.begin(), processes.end()};
  double present = sum_of(processes, &ProcessActivity::lifetime);
  if (processes.empty()) {
    std::ranges::copy_if(helpers, std::back_inserter(counted), [](const Activity* thread) {
      return thread->demand() >= least_busy_demand && !thread->name.starts_with("cuda");
    });
    present = static_cast<double>(counted.size());
  }
  const double outside_pool = own->demand() - loaders.pool.cpu_cores() - loaders.pool.queued;
  // One thread may be the limit, as the one that pins memory can be; and under Python's lock, all of them together.
  loaders.saturated =
      std::ranges::any_of(helpers, [](const Activity* one) { return one->demand() >= saturated_from; }) ||
      (processes.empty() && !counted.empty() && outside_pool >= saturated_from);
  helpers.insert(helpers.end(), processes.begin(), processes.end());
  for (const Activity* helper : helpers) {
    loaders.cpu_cores += helper->cpu_cores;
    loaders.queued += helper->queued.value_or(0);
  }
  if (counted.empty()) return loaders;

  loaders.count = std::max(static_cast<int>(std::lround(present)), 1);
  double demand = 0;
  for (const Activity* loader : counted) {
    demand += loader->demand() / loaders.count;
    loaders.own_cores += loader->cpu_cores + value_in(pool_work_for, loader->id);
    loaders.on_storage += loader->on_storage / loaders.count;
    loaders.allowed.insert(loader->allowed.begin(), loader->allowed.end());
  }
  loaders.saturated = loaders.saturated || demand >= loaders_saturated_from;
  return loaders;
}

JobTime job_time(const JobWindow& window) {
  JobTime job;
  std::map<std::string, double> busy;
  std::map<std::string, int> users;
  for (const Rank& rank : window.ranks) {
    find_hidden_waits(window.seen, rank, job.ranks.emplace_back(thread_time(window, rank.counts)));
    for (const auto& [bus_id, time] : rank.cards) {
      busy[bus_id] = std::min(busy[bus_id] + time.kernels.count() * rank.counts.rate(), 1.0);
      ++users[bus_id];
    }
  }
  std::vector<double> leads(job.ranks.size());
  find_slowest(window, job, leads);

  std::map<std::string, Losses> losses;
  for (std::size_t index = 0; index < job.ranks.size(); ++index) {
    const Rank& rank = window.ranks[index];
    RankTime& time = job.ranks[index];
    const double each = 1.0 / static_cast<double>(rank.cards.size());
    const double all = sum_of(rank.cards, [&](const auto& card) { return busy[card.first]; });
    for (const auto& [bus_id, gpu] : rank.cards) {
      const Losses own = rank_losses(window.seen, rank, time, 1 - busy[bus_id], leads[index], all - busy[bus_id]);
      add_scaled(losses[bus_id], own, 1.0 / users[bus_id]);
      add_scaled(time.losses, own, each);
      time.busy += busy[bus_id] * each;
    }
  }
  for (const auto& [bus_id, share] : busy) {
    job.cards.push_back({bus_id, share, losses[bus_id]});
    job.busy += share / static_cast<double>(busy.size());
    add_scaled(job.losses, losses[bus_id], 1.0 / static_cast<double>(busy.size()));
  }
  return job;
}

Losses host_losses(Losses losses) {
  std::erase_if(losses, [](const auto& loss) { return loss.first == Cause::gpu || loss.second <= 0; });
  return losses;
}

}  // namespace hostpace
