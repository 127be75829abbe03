// A whole result, for a terminal or as Markdown.
#pragma once

#include <span>
#include <string>

#include "results/result.hpp"

namespace hostpace {

std::string result_for_terminal(const Result& result);
std::string result_as_markdown(const Result& result);

/// Each fix is printed once, under the first finding that calls for it.
std::string findings_for_terminal(std::span<const Finding> findings);
std::string findings_as_markdown(std::span<const Finding> findings);

/// The cells that a run would measure.
std::string cells_for_terminal(const Result& result);

}  // namespace hostpace
