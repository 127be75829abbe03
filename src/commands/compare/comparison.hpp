// One card against another.
#pragma once

#include "model/workload.hpp"
#include "output/answer.hpp"
#include "parts/catalogue.hpp"

namespace hostpace::cards {

struct Side {
  Spec card;
  Cost cost;

  [[nodiscard]] double cores() const { return card.sms * card.architecture.lanes.fp32; }
};

/// Whole steps, with the host's work and waits, as the planner predicts them.
struct HostEffect {
  Config step;  ///< On the first card.
  Estimate speedup;
  double from_busy = 0, to_busy = 0;
  /// The share of the card's gain that is lost, if there is a gain.
  std::optional<double> eaten;
};

struct Comparison {
  Workload workload;
  Side from, to;
  /// `measured` only when both sides are probes that timed this very work.
  Source source = Source::predicted;
  /// Above 1 when `to` is faster.
  Estimate speedup;
  std::optional<HostEffect> host;
  std::vector<Finding> findings;

  [[nodiscard]] double core_ratio() const { return to.cores() / from.cores(); }
};

Comparison compare(const Spec& from, const Spec& to, const Workload& workload);

/// The names of the axes that describe the host's side of a step.
std::vector<std::string> host_axes();

/// How much of a faster card's gain is left once the host has had its share of each step.
/// `given` holds a value for some of those axes. Sets the comparison's `host`, and adds a finding.
/// Throws an InputError.
void add_host_effect(Comparison& comparison, const std::map<std::string, std::string>& given);

/// It refers to the comparison.
Answer comparison_answer(const Comparison& comparison);

std::string cards_for_terminal(const Catalogue& catalogue);
std::string cpus_for_terminal(const Catalogue& catalogue);

}  // namespace hostpace::cards
