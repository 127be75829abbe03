// Words that users type: tidying, matching and quoting them.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/ranges.hpp"

namespace hostpace {

std::string trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// "host-work" for "host_work", and the reverse.
std::string with_hyphens(std::string_view text);
std::string with_underscores(std::string_view text);
/// Splits at `separator` and trims each part. Empty parts are kept.
std::vector<std::string> split(std::string_view text, char separator);
template <class Range>
std::string joined(const Range& parts, std::string_view separator = ", ") {
  return fmt::format("{}", fmt::join(parts, separator));
}
/// "a, b and c". There must be a name.
std::string in_words(std::span<const std::string> names);
/// With a backslash before each of these `letters`.
std::string escaped(std::string_view text, std::string_view letters);
/// The whole number that a text starts with: 16 for "16x".
std::optional<int> leading_number(std::string_view text);

/// For a message: in quotes, cut if long, and without control characters.
std::string in_quotes(std::string_view text);
/// All of it on one line, in double quotes, with an escape for each character that would not show.
std::string spelt_out(std::string_view text);
/// One word of a POSIX shell line that stands for exactly `text`.
std::string shell_word(std::string_view text);

/// on, true or yes; off, false or no. Unset for any other word.
std::optional<bool> switch_named(std::string_view text);
/// Throws an InputError for any other word.
bool parse_switch(std::string_view text);

/// "unknown wait 'spinn'; did you mean 'spin'? Choose from: ..."
std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string> known);
/// Where `name` stands in `known`, ignoring case and taking '_' for '-'. Throws an InputError with a suggestion.
std::size_t index_of_name(std::string_view what, std::string_view name, std::span<const std::string> known);

}  // namespace hostpace
