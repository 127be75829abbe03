#include "cli/command.hpp"

#include <fmt/format.h>

#include "input/words.hpp"
#include "output/table.hpp"

namespace hostpace {
namespace {

/// CLI11 would list the words that it did not expect, with no hint of what was meant.
void refuse_unknown_words(CLI::App& program, std::span<const std::string> arguments) {
  std::vector<std::string> known;
  for (const CLI::App* command : program.get_subcommands(nullptr)) {
    if (!command->get_group().empty() || command->get_name() == arguments[0]) known.push_back(command->get_name());
  }
  if (std::ranges::count(known, arguments[0]) == 0)
    throw InputError("{}", unknown_name("command", arguments[0], known));

  CLI::App* command = program.get_subcommand(arguments[0]);
  known.clear();
  for (const CLI::Option* option : command->get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const std::string& word : command->remaining()) {
    if (word.starts_with("-")) throw InputError("{}", unknown_name("option", word.substr(0, word.find('=')), known));
    throw InputError("{} was not expected; values in a list are joined by commas, with no spaces", in_quotes(word));
  }
}

/// In a command that takes either, the first word after "--" would go to the EXPERIMENT.
void leave_experiment_to_command(CLI::App& program, std::span<const std::string> arguments) {
  if (std::ranges::count(arguments, "--") == 0) return;
  for (CLI::App* command : program.get_subcommands([&](CLI::App* each) { return each->get_name() == arguments[0]; })) {
    CLI::Option* experiment = command->get_option_no_throw("EXPERIMENT");
    if (experiment != nullptr && command->get_option_no_throw("COMMAND") != nullptr) command->remove_option(experiment);
  }
}

int fail(const CLI::App& program, std::string_view message, int status) {
  std::fputs(fmt::format("{}: {}\n", program.get_name(), terminal_text(message)).c_str(), stderr);
  return status;
}

}  // namespace

int run_program(CLI::App& program, int argc, char** argv, const std::string& usual_command) {
  std::vector<std::string> arguments{argv + 1, argv + argc};
  const bool names_none =
      arguments.empty() || (arguments[0].starts_with("-") && program.get_option_no_throw(arguments[0]) == nullptr);
  if (names_none) arguments.insert(arguments.begin(), usual_command);
  program.require_subcommand(0, 1);
  leave_experiment_to_command(program, arguments);
  try {
    try {
      program.parse(std::vector<std::string>{arguments.rbegin(), arguments.rend()});
    } catch (const CLI::ExtrasError&) {
      refuse_unknown_words(program, arguments);
      throw;
    }
    return exit_done;
  } catch (const CLI::RuntimeError& status) {
    return status.get_exit_code();
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(program, fmt::format("{}; see --help", error.what()), exit_bad_input);
  } catch (const InputError& error) {
    return fail(program, error.what(), exit_bad_input);
  } catch (const std::exception& error) {
    return fail(program, message_for(error), exit_failed);
  }
}

}  // namespace hostpace
