#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "input/error.hpp"

namespace hostpace {

/// Adds an option whose text goes to `parse`. An InputError from that names the flag.
inline CLI::Option* add_parsed(CLI::App& command, const std::string& flag, const std::string& type,
                               const std::string& help, const std::function<void(const std::string&)>& parse) {
  const auto at_flag = [=](const std::string& text) { at_place(flag, [&] { parse(text); }); };
  return command.add_option_function<std::string>(flag, at_flag, help)->type_name(type);
}

}  // namespace hostpace
