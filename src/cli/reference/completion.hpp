#pragma once

#include "cli/reference/outline.hpp"

namespace hostpace {

/// Options that follow no command are those of `usual_command`.
std::string bash_completion(const Outline& program, const std::string& usual_command);
std::string zsh_completion(const Outline& program, const std::string& usual_command);

}  // namespace hostpace
