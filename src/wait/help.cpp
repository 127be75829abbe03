#include "wait/help.hpp"

#include <algorithm>

namespace hostpace::wait {
namespace {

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

void NudgeRation::record_sleep(int nudges, Time run, Time wake_cost) {
  const double earned = std::min(least_per_sleep + run / (wake_cost * wakeups_of_run_per_nudge), most_per_sleep);
  left_ = std::min(left_ + earned - nudges, most_saved);
  nudged_share_ += (std::min(nudges, 1) - nudged_share_) * share_gain;
}

void NudgeRation::record_step(const Step& step) {
  if (spent() && step.passes_multiple_of(refill_period)) left_ = refill;
}

}  // namespace hostpace::wait
