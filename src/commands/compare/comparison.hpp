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

/// Either side of a comparison: a card's name, a file that holds one, or a saved probe.
/// The file that an argument names, less any "#N" that picks one of its cards. Unset for the name of a card.
std::optional<std::filesystem::path> probe_path(const std::string& argument);

struct Resolved {
  Spec card;
  /// Set when the argument could have meant another card too.
  std::optional<Finding> note;
};

/// Throws an InputError.
Resolved resolve_card(const Catalogue& catalogue, const std::string& argument);
/// The catalogue's card if it is there, and otherwise one made from what the driver said.
Spec probed_spec(const Catalogue& catalogue, const probe::CardResult& card);

}  // namespace hostpace::cards
