#pragma once

#include "cli/command.hpp"

namespace hostpace::bench {

void add_waits_command(CLI::App& program);
void add_wrap_command(CLI::App& program);
void add_jobs_command(CLI::App& program);
void add_answers_command(CLI::App& program);
void add_throng_command(CLI::App& program);
void add_sharing_command(CLI::App& program);
void add_emulation_command(CLI::App& program);
void add_overhead_command(CLI::App& program);

}  // namespace hostpace::bench
