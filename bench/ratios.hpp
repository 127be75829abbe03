// The adaptive wait and its rivals against CUDA's own, suite by suite.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace hostpace::bench {

struct Pace {
  double steps_per_s = 0;
  double cpu_cores = 0;
};

/// One situation, under each wait by its name. It must have "spin".
struct Contest {
  std::string suite;
  Config config;
  Source source;
  std::map<std::string, Pace> paces;
};

std::string best_built_in(const Contest& contest);

/// Whether these ratios, one from each round, are too scattered to give a close contest to this precision.
bool needs_more_rounds(std::span<const double> ratios, double precision);

/// A row for each situation with the ratios of `ours`, then geometric means for each suite and wait.
std::string ratio_report(const std::vector<Contest>& contests, const std::vector<std::string>& ours);
/// The same for the adaptive wait, under a line about the machine.
std::string ratio_report(const Result& result);

}  // namespace hostpace::bench
