// Lengths of time for property tests.
#pragma once

#include <cmath>

#include "tests/support/check.hpp"
#include "wait/time.hpp"

namespace hostpace::test {

/// Evenly spread on a logarithmic scale.
inline wait::Time any_length(wait::Time least, wait::Time most) {
  return least * std::pow(most / least, *rc::gen::resize(100, rc::gen::inRange(0, 1001)) / 1000.0);
}

inline double any_share(double most) { return *rc::gen::resize(100, rc::gen::inRange(0, 101)) * most / 100; }

}  // namespace hostpace::test
