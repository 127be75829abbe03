// Measuring at a terminal: a progress bar, Ctrl-C, and saving as it goes.
#pragma once

#include <functional>

#include "runner/trial.hpp"

namespace hostpace {

/// Measures the cells until they are done, the user interrupts or the bench says stop, then adds the findings.
/// `checkpoint` is called between trials, every few seconds.
void measure_with_progress(Bench bench, Result& result, const std::function<void()>& checkpoint = [] {});

/// Failed if the run was interrupted, or a cell failed.
int exit_status_of(const Result& result);

}  // namespace hostpace
