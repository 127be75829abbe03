#include "job/saved_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiment/file.hpp"
#include "model/step_fit.hpp"
#include "parts/catalogue.hpp"
#include "parts/names.hpp"
#include "system/host.hpp"

namespace hostpace {
namespace {

// The limits of the axes.
constexpr double most_saved_kernels = 100'000;
constexpr double most_saved_counts = 10'000;
constexpr Duration longest_saved_time = 60s;
constexpr double largest_saved_copy = 4.0 * (1 << 30);
// Smaller copies carry a scalar or two, and cost what a launch does.
constexpr double least_saved_copy = 4096;
// Of a step.
constexpr double least_saved_share = 0.02;
constexpr double least_saved_work = 0.001;
// Of a step. A thread loses less than this to loaders that keep up, as it shares Python's lock with their helpers.
constexpr double loaders_limit_from = 0.1;
// Threads of a pool with fewer than this in a step at once take turns, and so act as one.
constexpr double side_by_side_from = 1.2;
// A wait has a share of its own in the file if it is for this many times the mean of the shorter ones.
constexpr double uneven_from = 1.5;
constexpr int most_saved_shares = 4;
// Of the link's rate.
constexpr double link_sets_pace_from = 0.75;
// A wait that is on a CPU for less of its time blocks.
constexpr double blocking_cpu_below = 0.5;
// Threads that use more of a core than this between them work at once, and do not take turns.
constexpr double most_cores_by_turns = 1.1;
// A thread sleeps after each of its turns, unless the other takes its core first.
constexpr double least_sleeps_for_turn = 0.25;
// Idle cores cannot show it. It is fitted to real jobs on several hosts, whose own values went from 0 to 0.1. Servers
// with several threads for a card showed none.
constexpr double usual_cold_slowdown = 0.04;

double three_digits(double number) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(number, 1.0))) - 2);
  return std::round(number / unit) * unit;
}

Duration short_time(Seconds time) {
  return std::clamp<Duration>(Duration{std::llround(three_digits(time / 1ns))}, 0s, longest_saved_time);
}

Bytes short_size(double bytes) {
  if (bytes < least_saved_copy) return {};
  const double unit = bytes >= 100 << 20 ? 1 << 20 : 1 << 10;
  return {static_cast<std::uint64_t>(std::round(std::min(bytes, largest_saved_copy) / unit) * unit)};
}

int whole(double count, double least, double most) {
  return static_cast<int>(std::clamp(std::round(count), least, most));
}

int cards_of(const Rank& rank) { return static_cast<int>(rank.cards.size()); }

/// How many of the steps that were counted make one on each of the rank's cards.
int steps_side_by_side(const Rank& rank) { return std::min(rank.counts.loops, cards_of(rank)); }

DriverKind driver_of(const JobWindow& window, const Rank& rank) {
  if (window.ranks.size() > 1) return DriverKind::processes;
  return std::ssize(rank.counts.threads) < cards_of(rank) ? DriverKind::single : DriverKind::threads;
}

/// Of the longest waits in a step, down to the last that stands out from those below it. Their order is not kept.
std::vector<double> wait_shares_of(std::vector<Seconds> awaited, int waits) {
  std::ranges::sort(awaited, std::greater{});
  const Seconds all = sum_of(awaited, std::identity{});
  if (waits < 2 || all <= Seconds{}) return {};
  std::vector<double> by_rank(waits);
  for (std::size_t index = 0; index < awaited.size(); ++index)
    by_rank[index * waits / awaited.size()] += awaited[index] / all;
  std::vector<double> shares;
  std::ptrdiff_t standing_out = 0;
  double left = 1;
  for (int rank = 0; rank < std::min(waits - 1, most_saved_shares); ++rank) {
    const double share = std::round(std::min(by_rank[rank], left) * 100) / 100;
    shares.push_back(share);
    left = std::max(left - share, 0.0);
    if (share >= least_saved_share && share * (waits - 1 - rank) > left * uneven_from) standing_out = rank + 1;
  }
  return {shares.rend() - standing_out, shares.rend()};
}

/// The steps of all the ranks on one card make that card's; a rank with several cards shares its work among them.
void add_gpu_work(Config& step, const Rank& rank) {
  const StepCounts& counts = rank.counts;
  const GpuTime& gpu = rank.cards.begin()->second;
  const int together = steps_side_by_side(rank);
  const double each = 1.0 * together / counts.steps / cards_of(rank);
  // Launches beside a graph are few, and what a graph holds is known only from a trace.
  const double kernels =
      std::max(gpu.method == BusyMethod::trace ? gpu.kernel_count * together : 0, counts.launches * each);
  step.graphs = counts.graphs * 2 > counts.launches || kernels > 2 * counts.launches * each;
  step.depth = whole(kernels, 1, most_saved_kernels);
  step.kernel = std::max<Duration>(short_time(gpu.kernels * together / step.depth), 1us);
  const double waits = counts.waits + (counts.runs_ahead() ? 0 : counts.further_reads);
  step.waits = whole(waits * each, 0, std::min<double>(step.depth, most_saved_counts));
  step.wait_shares = wait_shares_of(counts.awaited, step.waits);
  step.upload = short_size(counts.uploaded * each);
  step.download = short_size(counts.downloaded * each);
  if (step.has_copies() && counts.pageable * 2 > counts.copied()) step.host_memory = HostMemory::pageable;
  if (counts.exchanges > 0) {
    step.exchanges = whole(counts.exchanges * each, 1, most_saved_counts);
    step.all_reduce = short_size(counts.exchanged * each / step.exchanges);
  }
  step.overlap = step.has_copies() ? counts.overlapped * 2 > counts.copied() && gpu.copies < gpu.copying / 2
                                   : step.all_reduce.count > 0 && step.waits <= 1 && step.exchanges < step.depth / 20;
  if (step.all_reduce.count == 0) step.exchanges = 1;
}

/// It varies between hosts by a factor of two. Zero where the link, or another thread's work, may have set the pace.
double staging_speed_of(const StepCounts& counts, std::optional<Link> link) {
  if (counts.staged_alone == 0 || counts.loops > 1 || counts.waits == 0 || !link) return 0;
  const double gbps = counts.staged_alone / counts.staging_alone.count() / 1e9;
  return gbps < copy_gbps(*link) * link_sets_pace_from ? std::round(gbps * 10) / 10 : 0;
}

/// Where `plan` will put the step.
Box box_for(const std::string& card) {
  if (card.empty()) return {};
  const cards::Catalogue catalogue = cards::load_catalogue();
  const auto known = cards::matching_cards(catalogue.cards, card);
  return known.size() == 1 ? plain_box(*known.front()) : Box{};
}

bool waits_asleep(const StepCounts& counts, const RankTime& time) {
  return time.hidden_waiting > std::max(time.waiting / 2, least_saved_share) ||
         (counts.waiting_cpu < blocking_cpu_below && time.queued < blocking_cpu_below / 2);
}

void add_loaders(Config& step, const RankTime& time, Seconds period, int cards) {
  const Loaders& loaders = time.loaders;
  const bool input_limits = value_in(time.losses, Cause::storage) >= least_saved_share ||
                            value_in(time.losses, Cause::loaders) >= loaders_limit_from;
  // A pool's work needs cores too, so its threads stand as loaders where there are too few to do it.
  const bool needs_pool = loaders.pool.working_cores >= least_saved_share && loaders.cpu_cores > loaders.count;
  const int count = loaders.count + (needs_pool ? loaders.pool.threads : 0);
  if (count == 0 || (loaders.cpu_cores < least_saved_share && !input_limits)) {
    if (input_limits) step.loader_wait = short_time(period * time.asleep / step.gpus_per_thread());
    return;
  }
  step.loaders = (count + cards - 1) / cards;
  step.loader_work = short_time(period * loaders.cpu_cores / cards);
  // Loaders that are ahead sleep for want of room, which says nothing of their storage.
  const double asleep = input_limits ? count - loaders.cpu_cores - loaders.queued : loaders.count * loaders.on_storage;
  step.loader_wait = short_time(period * asleep / cards);
}

/// How many of the threads of one of its cards wait for it, on average.
double threads_waiting(const Rank& rank, const RankTime& time) {
  return time.waiting * rank.counts.loops / cards_of(rank);
}

double threads_awake(const Rank& rank, const RankTime& time) {
  return time.working_cores / cards_of(rank) + threads_waiting(rank, time);
}

void add_threads(Config& step, const Rank& rank, const RankTime& time) {
  const int threads = std::min(rank.counts.loops / cards_of(rank), most_workers / step.gpus);
  // One that sleeps for Python's lock is in its step all the same.
  const double in_steps = std::max(threads_awake(rank, time), rank.counts.loops_at_work / cards_of(rank));
  if (threads < 2 || in_steps < side_by_side_from || step.in_lockstep() || step.waits == 0) return;
  step.threads = std::min(threads, most_threads_per_gpu);
  // One thread's copies run beside another's kernels.
  step.overlap = step.has_copies();
}

void add_backward_passes(Config& step, const Rank& rank, const RankTime& time) {
  const StepCounts& counts = rank.counts;
  if (counts.loops > 1 || cards_of(rank) > 1 || step.graphs || time.working_cores > most_cores_by_turns) return;
  if (time.sleeps_per_s * counts.length.count() < counts.hand_overs * least_sleeps_for_turn) return;
  step.backward_passes =
      whole(counts.hand_overs / 2 / counts.steps, 0, std::min<double>(step.depth >> 1, most_saved_counts));
}

/// What the step is known to get wrong.
std::string remarks_on(const Config& step, const JobProfile& profile) {
  const Rank& first = profile.usual.ranks.front();
  std::string remarks;
  if (first.counts.loops / cards_of(first) > step.threads && (step.in_lockstep() || step.waits == 0)) {
    remarks += fmt::format(". Its {} launching threads are saved as one for each GPU, which gets less of a shared core",
                           first.counts.loops);
  }
  const RankTime& time = profile.time.ranks.front();
  if (step.loaders > 1 && may_have_pool(profile)) {
    remarks +=
        ". Its loaders are threads. If they are a pool, as OpenBLAS's, most of their work may be spinning: save it "
        "again with OMP_NUM_THREADS=1";
  }
  if (step.loaders > time.loaders.count) {
    remarks +=
        ". Its OpenMP threads are saved as loaders, which work ahead. If the job waits for them, it will be slower "
        "than predicted on fewer cores than it has threads";
  }
  if (const std::string spinning = spinning_remark(profile); !spinning.empty()) remarks += ". " + spinning;
  return remarks;
}

}  // namespace

Config step_of(const JobProfile& profile, double cpu_speed) {
  const std::size_t index = profile.time.slowest.value_or(0);
  const Rank& rank = profile.usual.ranks.at(index);
  const RankTime& time = profile.time.ranks.at(index);
  const StepCounts& counts = rank.counts;
  const JobCard& card = profile.around.cards.begin()->second;
  Config step{.gpus = static_cast<int>(profile.time.cards.size()),
              .wait = !profile.was_brief && waits_asleep(counts, time) ? WaitMode::blocking : WaitMode::automatic,
              .pin = Pin::none,
              .driver = driver_of(profile.usual, rank),
              .card = card.name,
              .cpu_speed = cpu_speed,
              .staging_speed = staging_speed_of(counts, card.link)};
  add_gpu_work(step, rank);
  const Seconds period = counts.length / counts.steps * steps_side_by_side(rank);
  add_loaders(step, time, period, cards_of(rank));
  step.lockstep = step.gpus > 1 && step.all_reduce.count == 0 && profile.time.in_lockstep && profile.time.slowest;
  add_threads(step, rank, time);
  add_backward_passes(step, rank, time);
  step.cores = step.ample_cores();

  Box box = box_for(card.name);
  box.timed_cpu_speed = cpu_speed;
  const Microseconds staging{counts.staged_in_waits / CudaCosts::staging_rate(step)};
  const double cpu_in_waits = time.waiting * time.waiting_cpu * counts.loops;
  const double working = (profile.was_brief ? (1 - time.waiting) * counts.loops : time.working_cores) +
                         std::min(staging / counts.length, cpu_in_waits);
  // Time that the thread was kept from a CPU is no part of its work, or of the step on ample cores.
  const double kept = value_in(time.losses, Cause::cores) + value_in(time.losses, Cause::quota) +
                      value_in(time.losses, Cause::neighbours);
  step =
      fit_step(step,
               {.period = std::chrono::round<Duration>(std::clamp<Seconds>(
                    (step.loader_work + step.loader_wait) / std::max(step.loaders, 1), period * (1 - kept), period)),
                .thread_work = std::chrono::round<Duration>(period * working * step.gpus_per_thread() / cards_of(rank)),
                .is_interpreted = profile.around.language != Language::cuda,
                .sleeps = std::max(
                    time.sleeps_per_s * period.count() / cards_of(rank) - step.waits * (1 - time.waiting_cpu), 0.0),
                .asleep = short_time(period * (step.threads - threads_awake(rank, time))),
                .waiting = threads_waiting(rank, time),
                .second_thread_work = short_time(period * std::min(time.second_cores, working / 2)),
                .could_spread = time.allowed.size() > 1},
               box);
  for (Duration* fitted : {&step.kernel, &step.host_work, &step.launch_work, &step.hidden_work, &step.thread_wait,
                           &step.loader_work, &step.loader_wait})
    *fitted = short_time(*fitted);
  step.kernel = std::max<Duration>(step.kernel, 1us);
  step.lock_slowdown = std::round(step.lock_slowdown * 100) / 100;
  if (step.launch_work * step.launches() < period * least_saved_work) step.launch_work = {};
  for (Duration* work : {&step.host_work, &step.hidden_work}) {
    if (*work < period * least_saved_work) *work = {};
  }
  return step;
}

std::string saved_step_text(const JobProfile& profile, const Host& host, const std::string& program) {
  Config step = step_of(profile, std::round(measured_cpu_speed()));
  step.cpu = host.cpu_model();
  step.cold_slowdown = step.threads == 1 ? usual_cold_slowdown : 0;
  std::vector<const Axis*> shown;
  for (const Axis& axis : axes()) {
    const bool always = axis.name == "gpus" || axis.name == "wait";
    if (axis.name != "cores" && (always || axis.field(step) != axis.field({}))) shown.push_back(&axis);
  }
  return experiment_text(fmt::format("The mean step of {}, which made {} steps/s with the GPU {} busy ({}){}", program,
                                     rounded(profile.time.ranks.front().rate), percent(profile.time.busy),
                                     method_text(busy_method(profile.usual)), remarks_on(step, profile)),
                         step, shown);
}

}  // namespace hostpace
