// Sampling a card's clocks and power while it works.
#include "commands/probe/conditions.hpp"

#include <array>

namespace hostpace::probe {

void widen(std::optional<Range>& range, std::optional<double> value) {
  if (!value) return;
  range = range ? Range{std::min(range->least, *value), std::max(range->most, *value)} : Range{*value, *value};
}

std::set<std::string> throttle_reasons(std::uint64_t mask) {
  // From bit 1 up, as in nvml.h.
  constexpr std::array names{"clock setting",    "power cap",        "hardware slowdown", "sync boost",
                             "software thermal", "hardware thermal", "power brake",       "display clock"};
  std::set<std::string> reasons;
  for (std::size_t bit = 0; bit < names.size(); ++bit) {
    if ((mask >> (bit + 1) & 1) != 0) reasons.insert(names.at(bit));
  }
  return reasons;
}

void sample(const std::optional<NvmlCard>& card, Conditions& conditions) {
  if (!card) return;
  widen(conditions.sm_mhz, card->sm_mhz());
  widen(conditions.memory_mhz, card->memory_mhz());
  widen(conditions.watts, card->watts());
  widen(conditions.performance_state, card->performance_state());
  conditions.throttle_reasons.merge(throttle_reasons(card->clock_reasons().value_or(0)));
}

}  // namespace hostpace::probe
