// `hostpace probe` beside nvbandwidth, BabelStream and mixbench.
#pragma once

#include <filesystem>
#include <string>

namespace hostpace::bench {

struct Peers {
  std::string nvbandwidth, babelstream, mixbench;
};

/// Runs each with its defaults, nvbandwidth only for the tests that the probe has a figure for. Keeps what they print
/// in `folder`, and compares the first card's figures and the times.
std::string peers_report(const Peers& peers, const std::filesystem::path& folder);

}  // namespace hostpace::bench
