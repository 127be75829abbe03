// A contest, in each format.
#pragma once

#include <string>

#include "try/contest.hpp"

namespace hostpace {

std::string contest_for_terminal(const Contest& contest);
std::string contest_as_markdown(const Contest& contest);
std::string contest_as_json(const Contest& contest);
/// A row for each run that counts.
std::string contest_as_csv(const Contest& contest);

}  // namespace hostpace
