// What every command has in common: its place in the program, its kinds of option, and its exit status.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "input/error.hpp"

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

/// What adds each of hostpace's own commands, by name.
inline auto& registered_commands() {
  static std::map<std::string, std::function<void(CLI::App&)>> all;
  return all;
}

/// Each commands/NAME/command.cpp calls this once, as the program starts.
template <class Command>
bool register_command(const char* name, const char* question) {
  return registered_commands()
      .emplace(name, [=](CLI::App& program) { add_command<Command>(program, name, question); })
      .second;
}

/// Parses the arguments and runs the command that they name, or `usual_command` if they name none.
/// Turns every error into a message and an exit status.
int run_program(CLI::App& program, int argc, char** argv, const std::string& usual_command);

/// An option whose text goes to `take`. An InputError from that gets the option's name in front.
inline CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, const std::string& value_name,
                                      const std::string& help, const std::function<void(const std::string&)>& take) {
  const auto placed = [=](const std::string& text) { at_place(name, [&] { take(text); }); };
  return command.add_option_function<std::string>(name, placed, help)->type_name(value_name);
}

/// The COMMAND that ends a line: another program, and its arguments.
/// The option's `results()` are the words as they were typed.
inline const CLI::Option* add_command_argument(CLI::App& command, bool required = true) {
  command.positionals_at_end(required);
  // CLI11 splits a word such as "[a,b]" for an option that allows extra words, so this one expects them all instead.
  return command.add_option("COMMAND", "The program and its arguments, after --")
      ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
      ->allow_extra_args(false)
      ->take_all()
      ->required(required)
      ->option_text("...");
}

}  // namespace hostpace
