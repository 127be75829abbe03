// Which wait to use, in each situation and over all of them.
#pragma once

#include <span>

#include "advice/comparable.hpp"

namespace hostpace {

struct Candidate {
  WaitMode wait;
  Estimate speed;
  Estimate cpu;
};

struct Choice {
  std::size_t best;
  /// Those that cannot be told from it, in speed or in CPU.
  std::vector<std::size_t> equals;
};

/// The fastest, unless another is as fast within noise and clearly uses less CPU. Among equals, CUDA's default.
Choice choose_wait(std::span<const Candidate> candidates);

std::vector<Finding> wait_findings(const Comparable& sweep);

}  // namespace hostpace
