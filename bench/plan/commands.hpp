#pragma once

#include "cli/command.hpp"
#include "findings/comparable.hpp"
#include "model/host_costs.hpp"

namespace hostpace::bench {

/// A table of the errors in gpu_busy, by wait.
std::string errors_text(const CellGroup& cells, const HostCosts& costs);

void add_accuracy_command(CLI::App& program);
void add_draw_command(CLI::App& program);
void add_fit_command(CLI::App& program);
void add_jobs_command(CLI::App& program);
void add_measure_command(CLI::App& program);
void add_speed_command(CLI::App& program);

}  // namespace hostpace::bench
