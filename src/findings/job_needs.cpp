#include "findings/job_needs.hpp"

#include <algorithm>
#include <cmath>

namespace hostpace {
namespace {

// Each is about twice as fast as the one before.
constexpr auto link_ladder = std::to_array<Link>({{3, 1}, {3, 2}, {3, 4}, {3, 8}, {4, 8}, {4, 16}, {5, 16}});
// What the driver's and the interpreter's idle threads take.
constexpr double stray_cores = 0.05;
// Launching threads that sleep can share a core. Beyond this much of it they queue, while their GPUs stand still.
constexpr double fullest_shared_core = 0.5;

std::optional<Link> slowest_good_link(const Rank& rank, Seconds step) {
  const StepCounts& counts = rank.counts;
  const GpuTime& gpu = rank.cards.begin()->second;
  const double each = 1.0 / counts.steps / static_cast<double>(rank.cards.size());
  const bool overlaps = counts.overlapped * 2 > counts.copied();
  // A link carries both directions at once.
  const double bytes = (overlaps ? std::max(counts.uploaded, counts.downloaded) : counts.copied()) * each;
  for (const Link link : link_ladder) {
    const Seconds copying = copy_time(link, {static_cast<std::uint64_t>(bytes)});
    const Seconds longer = overlaps ? copying - step : copying - gpu.copying;
    if (step / (step + std::max<Seconds>(longer, 0s)) >= enough_speed) return link;
  }
  return std::nullopt;
}

/// The share of GPU time that goes to a lack of batches, or of CPU time.
double unfed_share(const Losses& losses) {
  double share = 0;
  for (const Cause cause : {Cause::loaders, Cause::storage, Cause::cores, Cause::quota, Cause::neighbours})
    share += value_in(losses, cause);
  return share;
}

}  // namespace

int whole_cores(double each, int gpus) { return std::max(static_cast<int>(std::ceil((each - stray_cores) * gpus)), 1); }

JobNeeds needs_of(const JobProfile& profile, std::span<const CellResult> cells) {
  const JobTime& time = profile.time;
  const auto cards = static_cast<double>(time.cards.size());
  const double speed_up = 1 / std::max(1 - unfed_share(time.losses), 0.01);
  JobNeeds needs;
  for (std::size_t index = 0; index < time.ranks.size(); ++index) {
    const RankTime& rank = time.ranks[index];
    const StepCounts& counts = profile.usual.ranks[index].counts;
    const double work = std::min<double>(rank.working_cores * speed_up / fullest_shared_core, counts.loops);
    const bool spins =
        rank.hidden_waiting * 2 <= rank.waiting && rank.waiting_cpu * (rank.running + rank.queued) > rank.running / 2;

    const double loading = rank.loaders.cpu_cores * speed_up;
    needs.cores += (loading + (spins ? counts.loops : work)) / cards;
    needs.cores_if_sleeping += (loading + work) / cards;
    needs.gbps += counts.copied() / counts.length.count() / 1e9 * speed_up / cards;
  }

  double most_failed = 0;
  double least_passed = std::numeric_limits<double>::infinity();
  for (const CellResult& cell : cells) {
    if (!cell.has_figures() || !cells.front().has_figures() || cell.config.cores >= cells.front().config.cores)
      continue;
    const Estimate& full = cells.front()[Metric::steps_per_s];
    const Estimate& speed = cell[Metric::steps_per_s];
    if (speed.value >= full.value * enough_speed) {
      least_passed = std::min(least_passed, cell.config.cores / cards);
    } else if (!speed.has_interval() || clearly_above(full, speed, 0)) {
      most_failed = std::max(most_failed, cell.config.cores / cards);
    }
  }
  if (most_failed < least_passed) {
    const double fewest = most_failed > 0 ? most_failed + 0.5 / cards : stray_cores;
    const double corrected = std::clamp(needs.cores, std::min(fewest, least_passed), least_passed);
    needs.cores_if_sleeping = std::clamp(needs.cores_if_sleeping + corrected - needs.cores, stray_cores, corrected);
    needs.cores = corrected;
    needs.cores_were_tried = whole_cores(corrected, 1) == least_passed;
  }
  const Rank& rank = profile.usual.ranks.at(time.slowest.value_or(0));
  needs.link = slowest_good_link(rank, rank.counts.length / rank.counts.steps / speed_up);
  return needs;
}

}  // namespace hostpace
