// A probe's result for a terminal, as Markdown, and as CSV.
#pragma once

#include "probe/result.hpp"

namespace hostpace::probe {

std::string probe_for_terminal(const ProbeResult& result);
std::string probe_as_markdown(const ProbeResult& result);
/// A row for every figure, the points of sweeps too.
std::string probe_as_csv(const ProbeResult& result);

}  // namespace hostpace::probe
