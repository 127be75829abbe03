#include "bench/plan/commands.hpp"

int main(int argc, char** argv) {
  CLI::App program{"The benchmarks behind the figures in docs/plan.md.", "hostpace-bench-plan"};
  hostpace::bench::add_accuracy_command(program);
  hostpace::bench::add_draw_command(program);
  hostpace::bench::add_fit_command(program);
  hostpace::bench::add_jobs_command(program);
  hostpace::bench::add_measure_command(program);
  hostpace::bench::add_speed_command(program);
  return hostpace::run_program(program, argc, argv, "speed");
}
