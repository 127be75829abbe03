// TOML files, with errors that name the file and line.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

namespace hostpace {

toml::table parse_toml(std::string_view text, const std::string& file);

/// Throws an InputError if the file says that it is in a later format than this one.
void require_format(const toml::table& table, int known, const std::string& file);

/// toml++ keeps keys sorted, and entries that refer to earlier ones, and errors, need the file's order.
std::vector<std::pair<const toml::key*, const toml::node*>> in_file_order(const toml::table& table);

/// "file:line", for at_place.
std::string place_of(const toml::source_region& source);

/// A string, number or boolean as the text that a flag would take. Throws an InputError for anything else.
std::string scalar_text(const toml::node& node);

}  // namespace hostpace
