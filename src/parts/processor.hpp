// A CPU, as far as it matters to the threads that feed GPUs.
#pragma once

#include <string>
#include <vector>

namespace hostpace::cards {

struct Processor {
  std::string name;
  std::vector<std::string> also;  ///< Other names.
  std::string socket;             ///< Empty if unknown.
  int cores = 0, threads = 0;
  /// Where the others are efficiency cores; otherwise 0.
  int fast_cores = 0;
  /// Of one thread, in Geekbench 6's single-core points. Host work takes time in inverse proportion.
  double speed = 0;
  /// The speed is an estimate, or the mean of only a few results.
  bool rough = false;
};

}  // namespace hostpace::cards
