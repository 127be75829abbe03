// The clocks, power and throttling under which a card was probed.
#pragma once

#include "results/probe_result.hpp"
#include "system/nvml.hpp"

namespace hostpace::probe {

/// Widens the conditions to hold what the card shows now.
void sample(const std::optional<NvmlCard>& card, Conditions& conditions);
void widen(std::optional<Range>& range, std::optional<double> value);

/// The names of the bits in NVML's mask, but for idling, which holds no work back.
std::set<std::string> throttle_reasons(std::uint64_t mask);

}  // namespace hostpace::probe
