// The one place where a cause is picked and put into words, for stand-ins, jobs and predictions alike.
#pragma once

#include "results/result.hpp"

namespace hostpace {

/// A smaller share of the GPUs' time is not called a limit.
inline constexpr double least_limit = 0.05;
/// Of its time.
inline constexpr double nearly_always_busy = 0.85;

/// The largest, or `gpu` if none is large enough to be called a limit.
Cause main_cause(Losses losses);
/// The same for a real job. Every program loses a few percent to launching and waiting, and twice that on a slow host,
/// so those two are not called the limit of a GPU that is nearly always busy. A shortage is, as it may set the pace.
Cause job_cause(Losses losses);

/// The cell's own, if it has them. Otherwise they follow from its figures, and from the `quota` that it ran under.
Losses losses_of(const CellResult& cell, std::optional<double> quota = {});
inline Cause cause_of(const CellResult& cell, std::optional<double> quota = {}) {
  const Losses losses = losses_of(cell, quota);
  return cell.config.is_real_job() ? job_cause(losses) : main_cause(losses);
}

/// Whether the host takes anything that is worth a cure, even where it is not the limit.
inline bool has_loss(const Losses& losses) { return main_cause(losses) != Cause::gpu; }

/// Completes "the limit is": "too few cores".
std::string cause_text(Cause cause);

/// Where the time goes in which the GPUs run no kernel. Pure.
/// Shares of a GPU's time. With `gpu_busy`, they add up to one.
struct IdleTime {
  double host_work = 0;
  double copies = 0;
  /// Its thread was ready, and got no CPU because of these four.
  double too_few_cores = 0;
  double quota = 0;
  double own_load = 0;
  double outside_load = 0;
  /// The rest: launching, and learning that the kernel has ended.
  double launches = 0;
};

/// Surest for a wait that never sleeps: the CPU time that its threads lack was then kept from them.
IdleTime idle_time_of(const CellResult& cell, std::optional<double> quota);

}  // namespace hostpace
