#include "model/script.hpp"

#include <algorithm>
#include <cmath>

#include "wait/policy.hpp"

namespace hostpace {
namespace {

// The ticks of a longer step are stretched. It hardly matters by then where they fall.
constexpr double most_ticks_in_step = 40;
constexpr double most_ticks_for_further_wait = 4;
// Threads that launch at once queue their kernels by turns, in up to so many pieces.
constexpr int most_launch_pieces = 4;
// Turns that are briefer still get the same share of a core.
constexpr int most_hand_overs = 32;
// A thread with more work between two waits mostly goes without the adaptive wait's help, which would gain it little.
constexpr double most_ticks_helped = 0.5;
// As a share of each time.
constexpr double script_precision = 0.015;

std::vector<Action> actions_of(const Config& config, const StepShape& step) {
  using Kind = Action::Kind;
  std::vector<Action> actions;
  const auto add_if = [&](bool wanted, Kind kind) {
    if (wanted) actions.push_back({kind});
  };
  if (step.asleep > 0) actions.push_back({Kind::sleep, step.asleep});
  const int by_turns =
      config.threads > 1 && !config.passes_lock() ? std::min(config.launches(), most_launch_pieces) : 1;
  for (const StepPart& part : step.parts) {
    add_if(config.passes_lock(), Kind::lock);
    actions.push_back({Kind::work, part.before});
    const int pieces = part.hand_overs > 0 ? std::min(part.hand_overs, most_hand_overs) : by_turns;
    for (int piece = 0; piece < pieces; ++piece) {
      actions.push_back({Kind::work, part.launching / pieces, part.queued / pieces});
      add_if(part.hand_overs > 0, Kind::hand_over);
    }
    add_if(config.passes_lock(), Kind::unlock);
    actions.insert(actions.end(), {{Kind::work, part.after}, {Kind::wait}});
  }
  actions.push_back({Kind::end_step});
  add_if(config.goes_in_rounds(), Kind::meet);
  return actions;
}

void round_to_precision(double& value) {
  if (value > 0) value = std::exp(std::round(std::log(value) / script_precision) * script_precision);
}

void add_help(Script& script, Micros work) {
  round_to_precision(work);
  const wait::Time run = std::chrono::duration<double, std::micro>{work};
  const bool among_waiters = script.scene.gpus * script.threads > script.scene.cores;
  const bool cuts_in = !among_waiters || run <= wait::longest_run_cutting_in;
  const wait::NudgeTimes times = wait::nudge_times(cuts_in ? wait::Nudging::prompt : wait::Nudging::patient, run);
  script.first_nudge = as_micros(times.first);
  script.between_nudges = as_micros(times.interval);
  if (cuts_in && run <= wait::longest_run_for_slice) script.short_slice = as_micros(run + wait::slice_headroom);
}

}  // namespace

Script script_of(const Config& config, const StepShape& step, const Scene& scene, const HostCosts& costs) {
  const Micros round = step.length() * step.waits * config.threads + step.asleep;
  const double most_ticks = most_ticks_in_step + most_ticks_for_further_wait * (step.waits - 1);
  double stretch = std::max(round / costs.tick / most_ticks, 1.0);
  round_to_precision(stretch);
  Script script{.scene = scene,
                .threads = config.threads,
                .wait = config.wait,
                .actions = actions_of(config, step),
                .jitter = std::min(step.spread / step.away, 1.0),
                .card_share = step.card_share,
                .cushion = step.cushion,
                .tick = costs.tick * stretch};
  script.deep_wake = costs.deep_wake;
  if (traits_of(config.wait).blocks) {
    script.wake_cpu = costs.blocking_cpu;
    script.cold_wake_cpu = costs.cold_wake_cpu;
    script.idle_wake = std::max(costs.wake - costs.blocking_cpu, 0.0);
    script.loaded_wake = costs.loaded_wake;
  } else if (config.wait == WaitMode::adaptive) {
    script.longest_sleep = as_micros(wait::longest_sleep({})) * stretch;
    script.wake_cpu = costs.sleep_cpu;
    script.nudge_cpu = costs.nudge_cpu;
    if (scene.load > 0 && step.cpu() < costs.tick * most_ticks_helped) add_help(script, step.cpu());
  }
  if (!script.is_crowded()) return script;
  for (Action& action : script.actions) {
    round_to_precision(action.time);
    round_to_precision(action.queued);
  }
  for (double* value :
       {&script.jitter, &script.card_share, &script.cushion, &script.wake_cpu, &script.nudge_cpu, &script.idle_wake})
    round_to_precision(*value);
  return script;
}

}  // namespace hostpace
