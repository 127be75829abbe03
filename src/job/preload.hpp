// The environment that gives a command another way of waiting.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preload/environment.hpp"

namespace hostpace {

struct Wrapping {
  preload::Mode mode = WaitMode::adaptive;
  bool pin = false;
};

using preload::mode_name;
/// Throws an InputError with a suggestion.
preload::Mode parse_mode(std::string_view text);

/// Where the library is, in the build folder or an installation.
std::filesystem::path wrap_library();
/// Why it is not there, if so.
std::optional<std::string> why_no_library();

/// What to set on top of this process's environment. Other preloaded libraries stay.
std::map<std::string, std::string> preload_environment(const Wrapping& wrapping, const std::string& tally_path);

/// A command as a shell would take it.
std::string shell_line(const std::vector<std::string>& command);
/// Its program's name alone. The rest may hold secrets, and must not go into a file that people share.
std::string program_name(const std::vector<std::string>& command);

}  // namespace hostpace
