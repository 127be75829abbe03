#include "model/turns.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hostpace {
namespace {

// With this many steps in a turn, it hardly matters where in a step the turn ends.
constexpr double many_steps_in_turn = 12;
constexpr int steps_followed = 96;

/// Follows one thread through its turns. Its kernels' lengths come from the golden ratio, which spreads few evenly.
Micros followed_period(const StepShape& step, Micros on, Micros off) {
  const Micros cycle = on + off;
  double cycles = 0;
  Micros into_turn = 0;
  const auto pass = [&](Micros time, Micros of_each_cycle) {
    const double whole = std::floor((into_turn + time) / of_each_cycle);
    cycles += whole;
    into_turn += time - whole * of_each_cycle;
  };
  double draw = 0.5;
  Micros at_fresh_turn = 0;
  int steps_by_then = 0;
  for (int done = 1; done <= steps_followed; ++done) {
    draw += std::numbers::phi - (draw + std::numbers::phi >= 2 ? 2 : 1);
    pass(step.host, on);
    const Micros away = step.away + step.spread * (2 * draw - 1);
    const Micros next_turn = (cycles + 1) * cycle;
    const Micros launching = step.hidden - step.trailing;
    const Micros left_for_it = launching - (on - into_turn);
    Micros work_ends = cycles * cycle + into_turn + away;
    pass(launching, on);
    // Kernels that are launched in a later turn cannot run before it. The first or the last such turn decides.
    if (left_for_it > 0) {
      work_ends = std::max(
          {work_ends, next_turn + away * left_for_it / launching, cycles * cycle + away * into_turn / launching});
    }
    pass(step.trailing, on);
    pass(std::max(work_ends - cycles * cycle - into_turn, 0.0), cycle);
    if (into_turn < on) continue;
    into_turn = 0;
    at_fresh_turn = ++cycles * cycle;
    steps_by_then = done;
  }
  // From one fresh turn to another, so that no part of a cycle is left over.
  return steps_by_then > steps_followed / 2 ? at_fresh_turn / steps_by_then
                                            : (cycles * cycle + into_turn) / steps_followed;
}

}  // namespace

Micros period_in_turns(const StepShape& step, Micros on, Micros off) {
  if (off <= 0) return step.length();
  const Micros least = std::max(step.length(), step.cpu() * (on + off) / on);
  if (step.length() * many_steps_in_turn > on) return std::max(followed_period(step, on, off), least);
  // A turn that ends while the GPU works leaves, on average, half of that work to be done for nothing.
  const Micros free = step.waiting() / step.length() * std::min(step.waiting() / 2, off);
  return std::max(step.length() * (on + off) / (on + free), least);
}

Micros period_in_queue(const StepShape& step, int workers, Micros service) {
  const Micros saturated = workers * service;
  const double others_busy = (workers - 1) * service / std::max(step.length(), saturated);
  // Steady workers fall into a rota and never meet; jitter throws them together as if at random.
  const double disorder = step.spread / (step.spread + service / 2);
  return std::max(step.length() + disorder * others_busy * (1 + others_busy) * service / 2, saturated);
}

}  // namespace hostpace
