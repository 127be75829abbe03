#pragma once

#include "cli/command.hpp"

namespace hostpace::bench {

void add_accuracy_command(CLI::App& program);
void add_fit_command(CLI::App& program);
void add_speed_command(CLI::App& program);

}  // namespace hostpace::bench
