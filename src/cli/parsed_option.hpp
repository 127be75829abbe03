#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "input/error.hpp"

namespace hostpace {

/// An option whose text goes to `take`. An InputError from that gets the option's name in front.
inline CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, const std::string& value_name,
                                      const std::string& help, const std::function<void(const std::string&)>& take) {
  const auto placed = [=](const std::string& text) { at_place(name, [&] { take(text); }); };
  return command.add_option_function<std::string>(name, placed, help)->type_name(value_name);
}

}  // namespace hostpace
