// Making the most of a few trials in each cell, by what the cells of one job have in common. Pure.
#pragma once

#include "job/live_trials.hpp"

namespace hostpace {

/// Where loaders set the pace, a rate is the CPU time that they get, over the CPU time of a batch. A trial measures the
/// first well. The second wanders with the host's speed, and with the batches that happen to be ready as a trial ends.
/// So each cell's is drawn toward that of all such cells, as far as their differences look like that noise.
/// `trials` has those of each cell. The factor on a cell's rates is kept in its read-back.
void even_out_batches(std::span<CellResult> cells, std::span<const std::vector<JobTrial>> trials);
/// One for a cell that was left alone.
double evening_factor(const CellResult& cell);

/// Narrows the intervals of cells with two trials by the spread of all such cells.
void pool_spread(std::span<CellResult> cells);

}  // namespace hostpace
