#include <sched.h>

#include "cli/command.hpp"
#include "job/keeper.hpp"
#include "job/signal_witness.hpp"
#include "runner/trial.hpp"

namespace {

// With OMP_PROC_BIND set, libgomp pins the main thread to one CPU as it loads. This runs before any library does.
std::array<cpu_set_t, 8> inherited_cpus;
bool inherited_cpus_known = false;
void note_inherited_cpus(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  inherited_cpus_known = sched_getaffinity(0, sizeof inherited_cpus, inherited_cpus.data()) == 0;
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto before_libraries = note_inherited_cpus;

}  // namespace

int main(int argc, char** argv) {
  if (inherited_cpus_known) sched_setaffinity(0, sizeof inherited_cpus, inherited_cpus.data());
  hostpace::play_runner_role_if_asked(argc, argv);
  hostpace::play_role_if_asked(argc, argv, {&hostpace::job_keeper_role, 1});
  hostpace::play_role_if_asked(argc, argv, std::array{hostpace::witness_role});

  CLI::App program{"Measures how the host paces its GPUs, says why, and fixes it.", "hostpace"};
  program.set_version_flag("--version", "hostpace " HOSTPACE_VERSION);
  for (const auto& [name, add] : hostpace::registered_commands()) add(program);
  return hostpace::run_program(program, argc, argv, hostpace::default_command);
}
