// How fast a thread steps, which both the formulas and the simulation give.
#pragma once

#include <functional>

#include "gpu/costs.hpp"

namespace hostpace {

/// Of a whole step.
struct Pace {
  Micros period = 0;
  Micros cpu = 0;    ///< In each step.
  Micros stall = 0;  ///< The part of the period that comes as rare, long waits for the core.
  bool was_simulated = false;
};

/// The mean pace of a thread that goes at each of several for a share of the time.
class MeanPace {
 public:
  void add(double share, const Pace& pace);
  [[nodiscard]] Pace pace() const { return {1 / rate_, busy_ / rate_, stalled_ / rate_, was_simulated_}; }

 private:
  double rate_ = 0;
  double busy_ = 0;
  double stalled_ = 0;
  bool was_simulated_ = false;
};

/// With `others` beside them on average, workers have the next whole number below for some of the time, and the next
/// above for the rest.
Pace beside_mean(double others, int workers, const std::function<Pace(int)>& beside);

}  // namespace hostpace
