// How copies share the links that they cross: max-min fair among those that are running at the same time.
#pragma once

#include <span>
#include <vector>

#include "experiment/config.hpp"
#include "model/host_costs.hpp"
#include "topology/routes.hpp"

namespace hostpace {

/// How long a step's copies spend on the links, with no other copy running.
Micros link_time_alone(const Config& config, const Routes& routes, std::size_t worker);

/// The same for each worker while all run, given how long each one's step takes apart from its copies.
/// At these times, no link carries more than its rate.
std::vector<Micros> link_times_together(const Config& config, const Routes& routes, std::span<const Micros> between);

/// For each of `routes.links`, the share of its rate that is used, in the fuller direction.
std::vector<double> link_use(const Config& config, const Routes& routes, std::span<const Micros> periods);

}  // namespace hostpace
