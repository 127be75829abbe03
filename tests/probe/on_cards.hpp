// Running hostpace on cards that the host imitates, or on a real one.
#pragma once

#include "results/json.hpp"
#include "tests/support/program.hpp"

namespace hostpace::test {

/// `settings` are described in tests/probe/host_card/kernels.hpp.
inline Environment with_host_cards(Environment settings = {}) {
  const char* others = std::getenv("LD_LIBRARY_PATH");
  settings["LD_LIBRARY_PATH"] = built("tests/probe") + (others != nullptr ? std::string{":"} + others : "");
  return settings;
}

inline bool has_real_card() {
  return run_hostpace("probe --device 1023").err.find("there is no card") != std::string::npos;
}

}  // namespace hostpace::test
