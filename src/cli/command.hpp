// What every command has in common: its place in the program, and its exit status.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>

namespace hostpace {

/// What `hostpace` does when no command is named.
inline constexpr const char* default_command = "advise";

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;

/// Adds a command. `Command` declares its options in a constructor that takes the CLI::App, and has `int run()`.
template <class Command>
void add_command(CLI::App& program, const std::string& name, const std::string& question) {
  CLI::App* app = program.add_subcommand(name, question);
  app->callback([command = std::make_shared<Command>(*app)] {
    if (const int status = command->run(); status != exit_done) throw CLI::RuntimeError{status};
  });
}

/// Parses the arguments and runs the command that they name, or `usual_command` if they name none.
/// Turns every error into a message and an exit status.
int run_program(CLI::App& program, int argc, char** argv, const std::string& usual_command);

}  // namespace hostpace
