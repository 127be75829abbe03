#include "wait/help.hpp"

#include <algorithm>

namespace hostpace::wait {
namespace {

// Putting a nudge off programs the hardware's timer twice. For a run shorter than this, it is set late enough at once.
constexpr Time longest_run_awaited = 80us;
constexpr Time run_within_delay = 20us;
constexpr Time least_interval = 60us;
// Another waiter that holds the core will run for about as long as this one does, and nudges cannot shorten that.
constexpr double interval_of_run = 0.7;

// A thread within its share needs a nudge for every third sleep or so, and one beyond it needs several for each.
constexpr double most_per_sleep = 1.6;
// A short run is worth less: one nudge for every so many wake-ups' time.
constexpr double wakeups_of_run_per_nudge = 6;
constexpr double least_per_sleep = 0.2;

// Stalls come in bursts, and a thread whose nudges have mostly worked may use this many in one.
constexpr double most_saved = 48;

// All waiters on a core get a few more together, when the clock passes a multiple of the period.
constexpr double refill = 12;
constexpr Time refill_period = 500ms;

constexpr double share_gain = 1.0 / 128;

}  // namespace

NudgeTimes nudge_times(Nudging nudging, Time run) {
  const bool patient = nudging == Nudging::patient;
  const Time awaited = patient || run < longest_run_awaited ? std::max(run - run_within_delay, Time{}) : Time{};
  return {awaited + nudge_delay, std::max(least_interval, patient ? run : run * interval_of_run)};
}

void NudgeRation::record_sleep(int nudges, Time run, Time wake_cost) {
  const double earned = std::min(least_per_sleep + run / (wake_cost * wakeups_of_run_per_nudge), most_per_sleep);
  left_ = std::min(left_ + earned - nudges, most_saved);
  nudged_share_ += (std::min(nudges, 1) - nudged_share_) * share_gain;
}

void NudgeRation::record_step(const Step& step) {
  if (spent() && step.passes_multiple_of(refill_period)) left_ = refill;
}

}  // namespace hostpace::wait
