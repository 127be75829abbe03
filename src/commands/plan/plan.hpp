// Jobs and builds in, predicted cells out.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "commands/plan/build.hpp"
#include "model/what_if.hpp"

namespace hostpace {

/// An experiment's cells on a box. Throws as `expand` does.
std::vector<Cell> cells_on(Experiment experiment, const Box& box);

struct PlannedJob {
  std::string name;
  std::function<std::vector<Cell>(const Box&)> cells;
};

struct Plan {
  /// Where one of the result's cells comes from.
  struct Origin {
    std::size_t job = 0;
    std::size_t build = 0;
    Cell asked;  ///< Before it was given the build's parts.
    std::shared_ptr<const Box> box;
  };

  std::vector<std::string> jobs;
  std::vector<Build> builds;
  HostCosts costs;
  std::span<const cards::Processor> known_cpus;  ///< The catalogue's.
  /// With several jobs or builds, their names head its sweeps. It has no findings yet.
  Result result;
  std::vector<Origin> origins;
  /// What was taken for granted, and for which builds.
  std::map<std::string, std::set<std::size_t>> assumed;

  [[nodiscard]] const Origin& origin_of(const CellResult& cell) const { return origins[&cell - result.cells.data()]; }
  [[nodiscard]] const Build& build_of(const CellResult& cell) const { return builds[origin_of(cell).build]; }
  [[nodiscard]] Scenario scenario_of(const CellResult& cell) const {
    return {cell.config, *origin_of(cell).box, costs};
  }
};

/// Throws an InputError if every cell is refused.
Plan plan(std::span<const PlannedJob> jobs, std::vector<Build> builds, const cards::Catalogue& catalogue,
          const HostCosts& costs);

/// For GPUs that were counted by the jobs' files. Unset if every job fills every machine.
std::optional<Finding> empty_slots_finding(const Plan& plan);

/// Unset if no build's CPU is known to need another socket than its machine has.
std::optional<Finding> wrong_socket_finding(const Plan& plan);

/// What a plan takes for granted, and how far it has been checked.
std::vector<Finding> reservations_of(const Plan& plan);

}  // namespace hostpace
