// How fast a worker steps on its core, under each way of waiting.
#pragma once

#include "experiment/config.hpp"
#include "model/pace.hpp"
#include "model/turns.hpp"

namespace hostpace {

/// Who is on one core. Threads that the balancer moves about count by their mean number there.
struct Company {
  int workers = 1;
  double load = 0;
  double loaders = 0;  ///< Those that are at work.
  bool operator==(const Company&) const = default;
};

/// `config` gives the wait, which must not be `automatic`, and the kind and priority of the load.
Pace pace_on_core(const Config& config, const StepShape& step, Company company, const HostCosts& costs);

/// The least time for a step of a worker that must also meet the others at a barrier, less their stalls.
Micros lockstep_period(const Config& config, const StepShape& step, Company company, const Pace& alone,
                       const HostCosts& costs);

/// The weight of all the load against one busy thread of normal priority.
double load_weight(const Config& config);

/// On the core that has least of it, in busy threads of normal priority.
double least_load_on_a_core(const Config& config);

/// The share of the time in which at least one of a core's load threads wants it.
double load_demand(const Config& config, double threads);

}  // namespace hostpace
