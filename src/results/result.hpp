// What `run` and `plan` produce. docs/results.md defines each field.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "experiment/axes.hpp"
#include "experiment/experiment.hpp"
#include "results/estimate.hpp"
#include "results/file_kind.hpp"
#include "results/finding.hpp"

namespace hostpace {

HOSTPACE_NAMED_ENUM(Metric, gpu_busy, steps_per_s, cpu_cores, load_cores, step_p50_us, step_p99_us, slowest_steps_per_s,
                    sleeps_per_step, preemptions_per_step, outside_cores, load_work_per_s, throttled_share, copied_gbps,
                    copy_gbps, gpu_watts, gpu_joules_per_step, cpu_watts, cpu_joules_per_step, wall_s, figure)
/// They are the names of fields, and so keep their underscores.
template <>
inline const std::vector<std::string> names_of<Metric> = split(spelling_of(Metric{}), ',');

/// One trial's figures. What could not be measured is absent, never zero.
using Sample = std::map<Metric, double>;

/// What the system said that a cell was really given, by name: "device_flags", "worker_cpus" and so on.
using ReadBack = std::map<std::string, std::vector<std::string>>;

struct CellResult {
  Source source = Source::emulated;
  std::string sweep;
  Config config;
  std::vector<Sample> trials;
  std::map<Metric, Estimate> estimates;
  ReadBack read_back;
  /// Why the cell was refused or failed; it then has no estimates. Empty otherwise.
  std::string error;
  bool refused = false;
  /// Where it was observed or predicted. If empty, `losses_of` works it out from the figures.
  Losses losses;
  /// Its intervals rest on other cells' trials too.
  bool is_pooled = false;

  [[nodiscard]] bool has_figures() const { return !estimates.empty(); }
  /// It has not had a trial yet.
  [[nodiscard]] bool pending() const { return !has_figures() && error.empty(); }
  [[nodiscard]] bool has(Metric metric) const { return estimates.contains(metric); }
  [[nodiscard]] const Estimate& operator[](Metric metric) const { return estimates.at(metric); }
  /// Adds a trial, and brings the estimates up to date.
  void add(Sample trial);
  void fail(std::string reason);
};

/// Narrows the intervals of cells with two trials by the spread of all such cells.
void pool_spread(std::span<CellResult> cells);

/// A machine's tree as `hostpace topology` words it, kept so that a report can draw it.
struct TopologyRecord {
  struct Box {
    int depth = 0;  ///< Each box follows its parent, and is one deeper. Those just below the machine are at 0.
    std::string kind;
    std::string title;
    std::string facts;
  };
  std::string name;
  std::string summary;
  std::vector<Box> boxes;
};

/// The machine that cells ran on, or were predicted for. It holds no host name or serial number.
struct MachineRecord {
  std::string cpu;
  std::string kernel;
  int cpus = 0;                 ///< That the process was allowed.
  std::optional<double> quota;  ///< In cores, if a limit was already in force.
  std::vector<std::string> gpus;
  /// Anything else worth keeping, by name: the driver's version, a plan's assumptions.
  std::map<std::string, std::string> details;
  /// One for each machine of a plan.
  std::vector<TopologyRecord> topologies;
};

struct Result {
  std::string about;
  MachineRecord machine;
  Settings settings;
  /// False until every cell has had all its trials.
  bool complete = true;
  std::vector<CellResult> cells;
  std::vector<Finding> findings;
  /// Axes in its file that only a later version knows. Its cells then stand for less than was run.
  std::set<std::string> unknown_axes;
  FileKind kind = FileKind::run;

  /// It is complete, and no cell failed.
  [[nodiscard]] bool went_well() const;
};

/// Readies a new or a loaded result to be shown without its secrets. Load commands that would then look alike get a
/// shell comment, " #2" and so on, and a message that quotes a command whole, as version 0.1's did, loses the secret.
void guard_secrets(Result& result);

using CellGroup = std::vector<const CellResult*>;

CellGroup group_of(std::span<const CellResult> cells);
/// The cells of each sweep, in the order in which the sweeps first appear.
std::vector<CellGroup> by_sweep(const std::vector<CellResult>& cells);
inline std::vector<const Axis*> varying_axes(const CellGroup& cells) {
  return varying_axes(mapped(cells, &CellResult::config));
}

}  // namespace hostpace
