#include "input/toml.hpp"

#include <algorithm>

#include "input/error.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

// toml++ limits the nesting of values but not of dotted keys, and frees tables by recursion.
constexpr std::ptrdiff_t most_dots_in_key = 64;

void refuse_deep_keys(std::string_view text, const std::string& file) {
  std::ptrdiff_t dots = 0;
  int line = 1;
  for (const char letter : text) {
    if (letter == '\n') ++line;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (letter == '.' && ++dots > most_dots_in_key) throw InputError("{}:{}: nested too deeply", file, line);
  }
}

/// Text copied from a web page has no-break spaces around its keys. Those in quotes are the user's own.
std::string with_plain_spaces(std::string_view text) {
  if (text.find(R"(""")") != std::string_view::npos || text.find("'''") != std::string_view::npos)
    return std::string{text};
  std::string plain;
  bool after_quote = false;
  for (constexpr std::string_view no_break = "\u00A0"; !text.empty();) {
    const bool replaced = !after_quote && text.starts_with(no_break);
    plain += replaced ? ' ' : text.front();
    after_quote = text.front() != '\n' && (after_quote || text.front() == '"' || text.front() == '\'');
    text.remove_prefix(replaced ? no_break.size() : 1);
  }
  return plain;
}

}  // namespace

toml::table parse_toml(std::string_view text, const std::string& file) {
  refuse_deep_keys(text, file);
  try {
    return toml::parse(with_plain_spaces(text), file);
  } catch (const toml::parse_error& error) {
    const auto lines = split(text, '\n');
    const std::string& line = lines[std::clamp<std::size_t>(error.source().begin.line, 1, lines.size()) - 1];
    const bool bare_value = line.find('=') != std::string::npos && line.find('"') == std::string::npos;
    throw InputError("{}: {}, in {}{}", place_of(error.source()), error.description(), in_quotes(line),
                     bare_value ? R"(. Words and values with units need plain double quotes, as in "200us")" : "");
  }
}

void require_format(const toml::table& table, int known, const std::string& file) {
  if (const auto format = table["format"].value<std::int64_t>(); format > known)
    throw InputError("{} is in format {}, and this hostpace reads format {}; upgrade it", file, *format, known);
}

std::vector<std::pair<const toml::key*, const toml::node*>> in_file_order(const toml::table& table) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
  std::ranges::sort(entries, std::less{}, [](const auto& entry) { return entry.first->source().begin; });
  return entries;
}

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* on = node.as_boolean()) return on->get() ? "on" : "off";
  throw InputError("expected a number or quoted text");
}

}  // namespace hostpace
