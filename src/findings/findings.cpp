#include "findings/findings.hpp"

#include <set>

#include "findings/fixes.hpp"
#include "findings/thresholds.hpp"

namespace hostpace {

std::vector<Finding> findings_of(const Result& result) {
  std::vector<Finding> findings;
  const auto sweeps = mapped(by_sweep(result.cells), [](const CellGroup& cells) { return Comparable{cells}; });
  if (auto verdict = verdict_of(sweeps, result.machine.quota)) findings.push_back(std::move(*verdict));
  for (const Comparable& sweep : sweeps) {
    append(findings, situation_findings(sweep));
    append(findings, threshold_findings(sweep));
    append(findings, effect_findings(sweep));
  }
  add_source_fix(findings);
  append(findings, caveats_of(result));
  return findings;
}

std::vector<Finding> leading_findings(std::span<const Finding> findings) {
  if (findings.empty()) return {};
  std::set<std::size_t> places{0};
  std::set<std::string> kinds;
  const auto take = [&](std::size_t up_to, Weight weight, bool new_kinds_only) {
    for (std::size_t place = 1; place < findings.size() && places.size() < up_to; ++place) {
      const Finding& finding = findings[place];
      if (finding.weight == weight && (kinds.insert(finding.kind).second || !new_kinds_only)) places.insert(place);
    }
  };
  // Warnings leave two places for advice.
  take(most_findings_shown - 2, Weight::warning, true);
  for (const bool new_kinds_only : {true, false}) {
    for (const Weight weight : {Weight::usual, Weight::warning}) take(most_findings_shown, weight, new_kinds_only);
  }
  for (std::size_t place = 1; place < findings.size(); ++place) {
    if (findings[place].weight == Weight::premise) places.insert(place);
  }
  return mapped(places, [&](std::size_t place) { return findings[place]; });
}

}  // namespace hostpace
