#include "input/words.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <numeric>

#include "input/error.hpp"

namespace hostpace {
namespace {

constexpr std::size_t longest_quote = 80;

std::string name_key(std::string_view name) { return with_hyphens(lower_case(trimmed(name.substr(0, longest_quote)))); }

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string trimmed(std::string_view text) { return boost::trim_copy(std::string{text}); }

std::string lower_case(std::string_view text) { return boost::to_lower_copy(std::string{text}); }

std::string with_hyphens(std::string_view text) { return boost::replace_all_copy(std::string{text}, "_", "-"); }

std::string with_underscores(std::string_view text) { return boost::replace_all_copy(std::string{text}, "-", "_"); }

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [&](char letter) { return letter == separator; });
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

std::string in_words(std::span<const std::string> names) {
  return names.size() == 1 ? names.front() : joined(names.first(names.size() - 1)) + " and " + names.back();
}

std::string escaped(std::string_view text, std::string_view letters) {
  std::string result;
  for (const char letter : text) {
    if (letters.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::optional<int> leading_number(std::string_view text) {
  int number = 0;
  return std::from_chars(text.begin(), text.end(), number).ec == std::errc{} ? std::optional{number} : std::nullopt;
}

std::string in_quotes(std::string_view text) {
  std::string shown{text.substr(0, longest_quote)};
  std::ranges::replace_if(shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > longest_quote ? "..." : "");
}

std::string spelt_out(std::string_view text) { return fmt::format("{:?}", text); }

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view{"+,-./:@_"}.find(static_cast<char>(letter)) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string{text};
  return "'" + boost::replace_all_copy(std::string{text}, "'", R"('\'')") + "'";
}

std::optional<bool> switch_named(std::string_view text) {
  const std::string word = name_key(text);
  if (word == "on" || word == "true" || word == "yes") return true;
  if (word == "off" || word == "false" || word == "no") return false;
  return std::nullopt;
}

bool parse_switch(std::string_view text) {
  if (const auto on = switch_named(text)) return *on;
  throw InputError("{} is neither on nor off; give on, off, true or false", in_quotes(text));
}

std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string> known) {
  const std::string key = name_key(name);
  const auto distance = [&](const std::string& candidate) {
    const std::string other = name_key(candidate);
    const bool is_part = key.size() >= 3 && (other.starts_with(key) || key.starts_with(other));
    return is_part ? 1 : edit_distance(key, other);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  const bool close = nearest != known.end() && distance(*nearest) <= std::min<std::size_t>((key.size() + 1) / 2, 3);
  return fmt::format("unknown {} {}{} Choose from: {}", what, in_quotes(name),
                     close ? fmt::format("; did you mean '{}'?", *nearest) : ".", fmt::join(known, ", "));
}

std::size_t index_of_name(std::string_view what, std::string_view name, std::span<const std::string> known) {
  const auto found = std::ranges::find(known, name_key(name), name_key);
  if (found == known.end()) throw InputError("{}", unknown_name(what, name, known));
  return static_cast<std::size_t>(found - known.begin());
}

}  // namespace hostpace
