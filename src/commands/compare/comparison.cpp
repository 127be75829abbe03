#include "commands/compare/comparison.hpp"

#include <fmt/format.h>

#include "model/workload.hpp"

namespace hostpace::cards {
namespace {

std::optional<Estimate> measured_speedup(const Spec& from, const Spec& to, const std::string& figure) {
  const probe::Figure* before = from.probed ? from.probed->find(figure) : nullptr;
  const probe::Figure* after = to.probed ? to.probed->find(figure) : nullptr;
  if (before == nullptr || after == nullptr) return std::nullopt;
  return before->unit == "us" ? ratio(before->estimate, after->estimate) : ratio(after->estimate, before->estimate);
}

void add_notes(const Side& side, const Workload& workload, std::vector<Finding>& findings) {
  const Spec& card = side.card;
  const double needed_gib = static_cast<double>(workload.footprint.count) / (1 << 30);
  if (needed_gib > card.gib) {
    findings.push_back(
        {.kind = "does-not-fit",
         .text = fmt::format("The work needs up to {} GiB, and would not fit in the {} GiB of the {}. {}",
                             rounded(needed_gib), rounded(card.gib), card.name,
                             workload.model
                                 ? "The speed-up is as if it did; layers that are left on the CPU run far slower."
                                 : "The speed-up is for as much of it as fits on both cards."),
         .weight = Weight::warning});
  }
  // Decoding reads such weights on any card, and does little arithmetic with them.
  if (const auto wanted = workload.precision; wanted && workload.name != "llm-decode") {
    if (const Resource used = arithmetic_used(side.cost.ceilings, *wanted); used != *wanted) {
      findings.push_back(
          {"lacks-precision", fmt::format("The {} has no tensor cores for {}, so its products are in {}.", card.name,
                                          name_of(*wanted), name_of(used))});
    }
  }
  if (card.kind == Kind::laptop && !card.probed) {
    findings.push_back(
        {"laptop", fmt::format("This takes the {} at {:g} W. Each laptop sets its own limit; give a probe "
                               "of yours, or its watts with --catalogue.",
                               card.name, card.watts)});
  }
  if (side.cost.ceilings.power_limited) {
    findings.push_back(
        {"power-limit", fmt::format("The {}'s limit of {:g} W holds it to about {:.0f} of its rated {:g} MHz.",
                                    card.name, card.watts, side.cost.ceilings.mhz, card.mhz)});
  }
  const double capability = parse_number(card.capability, 1, 1000);
  if (const auto& range = workload.fitted_on; range && (capability < range->least || capability > range->most)) {
    findings.push_back(
        {"extrapolated", fmt::format("{} was fitted on compute capabilities {:.1f} to {:.1f}, and the {} "
                                     "is {}, so the interval may be too narrow.",
                                     workload.name, range->least, range->most, card.name, card.capability)});
  }
}

}  // namespace

Comparison compare(const Spec& from, const Spec& to, const Workload& workload) {
  Comparison made{workload, {from, workload.cost(from)}, {to, workload.cost(to)}};
  made.speedup = card_speedup(from, to, workload);
  if (const auto measured = measured_speedup(from, to, workload.figure)) {
    made.source = Source::measured;
    made.speedup = *measured;
  }
  add_notes(made.from, workload, made.findings);
  if (!is_same_card(from, to)) add_notes(made.to, workload, made.findings);
  if (workload.model && !traits_of(workload.model->weights).fitted) {
    made.findings.push_back(
        {"extrapolated", fmt::format("{} was fitted on q4 and fp16 weights, not {}, so the interval may be too narrow.",
                                     workload.name, name_of(workload.model->weights))});
  }
  return made;
}

}  // namespace hostpace::cards
