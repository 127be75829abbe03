// Which trial comes next, and when to stop.
#pragma once

#include <functional>
#include <optional>

#include "runner/trial.hpp"

namespace hostpace {

/// Whether a cell is due another trial: up to a set number, or by default until its interval is tight.
bool wants_trial(const CellResult& cell, const Settings& settings);

struct TimeLeft {
  Seconds least{};
  Seconds most{};
};
/// How long the cells still need, if every interval is tight at once, and if none ever is.
TimeLeft time_left(const Result& result);

struct Schedule {
  /// Unset when the trial was abandoned. What it throws fails the cell.
  std::function<std::optional<Trial>(const CellResult& cell, Duration window, std::uint64_t seed)> run_trial;
  /// Called after each trial, with an estimate of the time still needed.
  std::function<void(Seconds left)> after_trial = [](Seconds) {};
  /// Without a set number of trials, all cells go on until every interval is tight or no round fits the time limit, so
  /// that all meet the same spells of a machine whose speed wanders. It needs a time limit.
  bool keeps_cells_together = false;
};

/// Gives the cells their trials, in rounds: each round visits every unfinished cell once, in a seeded random order,
/// so that drift in the machine falls on all cells alike. Sets `complete` unless a trial is abandoned.
void measure(Result& result, const Schedule& schedule);

/// Real trials on a bench.
Schedule schedule_on(const Bench& bench);

}  // namespace hostpace
