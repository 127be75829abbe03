// An experiment, and the cells that it expands into.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "experiment/axes.hpp"
#include "experiment/settings.hpp"

namespace hostpace {

inline constexpr std::size_t most_cells = 100'000;

/// The values of the axes that are given, by the axis's name.
using AxisValues = std::map<std::string, std::vector<AxisValue>>;

struct Sweep {
  std::string name;
  AxisValues values;
};

struct Experiment {
  std::string about;
  Settings settings;
  std::vector<Sweep> sweeps{Sweep{}};
};

struct Cell {
  std::string sweep;
  Config config;
};

/// What `run` does with no axes: the machine's own GPUs, idle and under load, within 20 seconds.
Experiment quick_experiment();

/// Gives an axis these values in every sweep.
void override_axis(Experiment& experiment, const Axis& axis, std::string_view list);

/// Each sweep's product, without repeats. Throws an InputError past `most_cells`, or for values that do not go
/// together.
std::vector<Cell> expand(const Experiment& experiment, const Capacity& capacity);

}  // namespace hostpace
