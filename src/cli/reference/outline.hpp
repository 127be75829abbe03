// The program's commands and options, read from their CLI11 definitions, as a man page and as shells' completion.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace hostpace {

struct OptionOutline {
  /// "-h" and "--help"; none for an argument that is given by its place.
  std::vector<std::string> flags;
  /// What stands for its value; empty if it takes none.
  std::string value;
  std::string help;
  /// The values that its help lists.
  std::vector<std::string> choices;
  bool required = false;
  bool repeats = false;

  [[nodiscard]] bool takes_file() const;
  /// It is another program's command line.
  [[nodiscard]] bool is_command_line() const { return flags.empty() && value == "COMMAND"; }
};

struct Outline {
  std::string name;
  std::string help;
  std::vector<OptionOutline> options;
  std::vector<Outline> commands;  ///< But for hidden ones.
};

Outline outline_of(const CLI::App& app);

/// Options that follow no command are those of `usual_command`.
std::string bash_completion(const Outline& program, const std::string& usual_command);
std::string zsh_completion(const Outline& program, const std::string& usual_command);

/// In roff, for man(1).
std::string manual_page(const Outline& program);

}  // namespace hostpace
