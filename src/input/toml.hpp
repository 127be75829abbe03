// TOML files, with errors that name the file and line.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

namespace hostpace {

toml::table parse_toml(std::string_view text, const std::string& file);

/// "file:line", for at_place.
std::string place_of(const toml::source_region& source);

/// A string, number or boolean as the text that a flag would take. Throws an InputError for anything else.
std::string scalar_text(const toml::node& node);

}  // namespace hostpace
