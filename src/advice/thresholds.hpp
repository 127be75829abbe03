// Where a cost begins to matter: blocking below some kernel length, a narrow link above some size of copy.
#pragma once

#include <map>

#include "advice/comparable.hpp"

namespace hostpace {

/// The share of throughput lost at each point along an axis.
using LossCurve = std::map<double, double>;

struct Crossing {
  enum class Kind { never, always, at };
  Kind kind;
  double point = 0;
};

/// Going from the end where the loss is least (the high end if `falls`), where it first exceeds `loss`.
/// Interpolated on logarithmic scales, on which a fixed cost in each step is nearly a straight line.
Crossing crossing_of(const LossCurve& curve, double loss, bool falls);

std::vector<Finding> threshold_findings(const Comparable& sweep);

}  // namespace hostpace
