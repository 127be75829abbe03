// Keeping the keys and passwords in a shell command out of the files that people share.
#pragma once

#include <string>
#include <string_view>

namespace hostpace {

inline constexpr std::string_view secret_mark = "<secret>";

/// With the mark in place of each value that its name, its place or its first letters show to be a secret.
/// docs/run.md lists the forms. Doing it twice changes nothing more.
std::string without_secrets(const std::string& command);

}  // namespace hostpace
