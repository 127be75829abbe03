// Refitting the host's constants to cells that were run.
#pragma once

#include <span>
#include <vector>

#include "model/planner.hpp"

namespace hostpace {

/// The cells that say something about the host: those that ran, and that the model can predict on `box`.
/// Copies on a real card are left out unless `box` gives its links, as they would be taken for costs of the host.
std::vector<const CellResult*> comparable_cells(std::span<const CellResult> cells, const Box& box);

/// A fit asks for each cell thousands of times, and needs smooth answers. So cells that are simulated only check it.
bool can_be_fitted(const CellResult& cell, const Box& box);

/// The constants that best explain `cells`. One that they say nothing about keeps its value in `start`.
/// A good fit to one host narrows the error bars, and a bad one widens them.
/// For cells of several hosts, it settles between them, and not on the one with the most cells.
enum class Hosts { one, several };
HostCosts calibrate(std::span<const CellResult* const> cells, const Box& box, const HostCosts& start = {},
                    Hosts hosts = Hosts::one);

/// Predicted throughput over measured, less one.
double error_of(const CellResult& cell, const Box& box, const HostCosts& costs);
/// How far off the model is on each cell, whichever way.
std::vector<double> error_sizes(std::span<const CellResult* const> cells, const Box& box, const HostCosts& costs);

}  // namespace hostpace
