#include "model/seating.hpp"

#include <algorithm>

namespace hostpace {

int Seating::seats() const { return config.pins_to_cores() ? config.driving_threads() : config.launching_threads(); }

bool Seating::is_balanced() const { return !config.deals_load() && config.launching_threads() <= config.cores; }

Company Seating::company_on(int core) const {
  // How many more than one of so many threads a core has, when the balancer evens them out.
  const auto excess = [&](double threads) { return std::max(threads / config.cores - 1, 0.0); };
  const int steady = config.launching_threads() + config.load;
  // Load that has a thread for every core was seldom seen to leave one to a worker.
  const double roaming = std::max(excess(steady), config.load >= config.cores ? 1.0 : 0.0);
  return {even_part(seats(), config.cores, core) * config.launching_threads() / seats(),
          is_balanced() ? roaming : config.load_on(core, seats()), excess(steady + loaders_at_work) - excess(steady)};
}

Company Seating::company_of(std::size_t worker) const {
  return company_on(static_cast<int>(worker) % seats() % config.cores);
}

Scene Seating::scene_of(int gpu) const {
  if (config.pins_to_cores() || config.cores <= config.gpus)
    return {.gpus = even_part(config.gpus, config.cores, gpu % config.cores)};
  return {.cores = even_part(config.cores, config.gpus, gpu)};
}

double Seating::busy_beside(int gpu) const {
  if (!config.pins_to_cores())
    return (config.load * load_weight(config) + loaders_at_work) * scene_of(gpu).cores / config.cores;
  const Company company = company_on(gpu % config.cores);
  return company.load * load_weight(config) + company.loaders;
}

}  // namespace hostpace
