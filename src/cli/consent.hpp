// A file may come from someone else, so the shell commands in it run only with the user's leave.
#pragma once

#include <CLI/CLI.hpp>
#include <set>
#include <string>

#include "input/ranges.hpp"

namespace hostpace {

class Consent {
 public:
  /// Adds --allow-commands.
  explicit Consent(CLI::App& command);

  /// Call before any work, with an experiment's or a result's cells. Shows each load command that the user did not
  /// type, and asks. Throws an InputError if the answer is no, if there is no terminal to ask at, or if a command lacks
  /// its secret.
  template <class Cells>
  void require(const Cells& cells) const {
    ask_about(mapped<std::set>(cells, [](const auto& cell) { return cell.config.load_command; }));
  }

 private:
  void ask_about(std::set<std::string> commands) const;

  const CLI::App& command_;
  const CLI::Option* allowed_;
};

}  // namespace hostpace
