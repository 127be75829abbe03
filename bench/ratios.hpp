// The adaptive wait and its rivals against CUDA's own, suite by suite.
#pragma once

#include <string>

#include "results/result.hpp"

namespace hostpace::bench {

/// A row for each situation, then geometric means for each suite and wait.
std::string ratio_report(const Result& result);

}  // namespace hostpace::bench
