// Builds set against each other: the ranked tables, and what they come to in words.
#pragma once

#include "commands/plan/situations.hpp"
#include "output/document.hpp"

namespace hostpace {

struct Ranking {
  /// One for each situation, fastest build first; or, with many situations, one with a column for each build.
  std::vector<Section> tables;
  /// The verdict's first. With several situations that is their average, and each ranked table's follows.
  std::vector<Bars> charts;
};
Ranking ranking_of(const Plan& plan, std::span<const Situation> situations);

/// The verdict first. Empty unless some situation has two builds to compare.
std::vector<Finding> ranking_findings(const Plan& plan, std::span<const Situation> situations);

}  // namespace hostpace
