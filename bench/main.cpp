#include "bench/commands.hpp"
#include "runner/trial.hpp"

int main(int argc, char** argv) {
  hostpace::play_runner_role_if_asked(argc, argv);
  CLI::App program{"The benchmarks behind the figures in hostpace's docs.", "hostpace-bench"};
  hostpace::bench::add_waits_command(program);
  hostpace::bench::add_wrap_command(program);
  hostpace::bench::add_jobs_command(program);
  hostpace::bench::add_answers_command(program);
  hostpace::bench::add_throng_command(program);
  hostpace::bench::add_sharing_command(program);
  hostpace::bench::add_emulation_command(program);
  hostpace::bench::add_overhead_command(program);
  return hostpace::run_program(program, argc, argv, "waits");
}
