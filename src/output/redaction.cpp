#include "output/redaction.hpp"

#include <arpa/inet.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "experiment/axes.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view word_ends = " \n\"|*(),;=<>`";

bool is_letter_or_digit(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

std::string replace_words(std::string_view text, std::string_view words, std::string_view stand_in) {
  std::string replaced;
  std::size_t done = 0;
  for (auto at = text.find(words); at != std::string::npos; at = text.find(words, std::max(at + 1, done))) {
    const std::size_t end = at + words.size();
    if (at > 0 && is_letter_or_digit(text[at - 1]) && is_letter_or_digit(words.front())) continue;
    if (end < text.size() && is_letter_or_digit(text[end]) && is_letter_or_digit(words.back())) continue;
    replaced.append(text.substr(done, at - done)).append(stand_in);
    done = end;
  }
  return replaced.append(text.substr(done));
}

std::string_view without_punctuation(std::string_view word) {
  return word.substr(0, word.find_last_not_of(".,:;)'\"") + 1);
}

/// Anything with a slash, but for rates such as GB/s, shares such as cores/2, and hostpace's own headers.
bool is_path(std::string_view word) {
  const auto slash = word.find('/');
  if (slash == std::string::npos || word.find_first_not_of('/') == std::string::npos) return false;
  if (slash == 0 || slash != word.rfind('/')) return true;
  constexpr std::array<std::string_view, 9> units{"s", "step", "byte", "core", "GPU", "CPU", "2", "4", "or"};
  return !word.starts_with("hostpace/") && std::ranges::count(units, word.substr(slash + 1)) == 0;
}

bool is_address(std::string_view word) {
  const auto at = word.find('@');
  if (at != std::string::npos) return at > 1 && at + 1 < word.size();
  in_addr parsed{};
  return word.size() >= std::string_view{"1.1.1.1"}.size() &&
         inet_pton(AF_INET, std::string{word.substr(0, word.find(':'))}.c_str(), &parsed) == 1;
}

/// A card's UUID, or the 13 digits printed on its board.
bool is_serial(std::string_view word) {
  constexpr std::size_t serial_digits = 13;
  constexpr std::size_t first_group = 8;
  for (const std::string_view prefix : {"GPU-", "MIG-"}) {
    const auto at = word.find(prefix);
    if (at == std::string::npos) continue;
    const auto group = word.substr(at + prefix.size(), first_group);
    if (group.size() == first_group && group.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos)
      return true;
  }
  return word.size() == serial_digits && word.find_first_not_of(digits) == std::string::npos;
}

/// A path in quotes may hold spaces, and any path may hold apostrophes.
std::size_t end_of_path(std::string_view text, std::size_t start) {
  constexpr std::string_view quoted_apostrophe = R"('\'')";
  const char quote = start > 0 ? text[start - 1] : ' ';
  for (std::size_t at = start; (quote == '\'' || quote == '"') && at < text.size() && text[at] != '\n'; ++at) {
    if (text.substr(at).starts_with(quoted_apostrophe)) {
      at += quoted_apostrophe.size() - 1;
    } else if (text[at] == quote && (at + 1 == text.size() || word_ends.find(text[at + 1]) != std::string::npos ||
                                     text[at + 1] == '.' || text[at + 1] == ':')) {
      return at;
    }
  }
  return start + without_punctuation(text.substr(start, text.find_first_of(" \n", start) - start)).size();
}

std::string without_paths(std::string_view field) {
  std::string text;
  for (std::size_t start = 0; start < field.size();) {
    const std::size_t end = field[start] == '\'' ? start : field.find_first_of(word_ends, start);
    const std::string_view whole = field.substr(start, std::max<std::size_t>(end - start, 1));
    const std::string_view word = without_punctuation(whole);
    if (is_path(word)) {
      text += "PATH";
      start = std::max(end_of_path(field, start), start + word.size());
    } else if (is_address(word) || is_serial(word)) {
      text += is_address(word) ? "ADDRESS" : "SERIAL";
      start += word.size();
    } else {
      text += whole;
      start += whole.size();
    }
  }
  return text;
}

std::string without_local_names(std::string text) {
  const auto replace = [&](const std::string& name, const char* kind) {
    if (name.size() > 1 && name != "root" && name != "localhost") text = replace_words(text, name, kind);
  };
  if (utsname system{}; uname(&system) == 0) {
    replace(system.nodename, "HOST");
    replace(split(system.nodename, '.').front(), "HOST");
  }
  if (const passwd* user = getpwuid(getuid())) replace(user->pw_name, "USER");
  for (const char* variable : {"USER", "SUDO_USER"}) {
    if (const char* name = std::getenv(variable)) replace(name, "USER");
  }
  return text;
}

/// A machine or a command may be called "spin" or "cores". That tells nothing, and the word is needed elsewhere.
bool is_own_word(const std::string& text) {
  return std::ranges::count(names_of<WaitMode>, text) + std::ranges::count(axes(), text, &Axis::name) > 0;
}

}  // namespace

void Withheld::add(const std::string& text, const std::string& kind) {
  if (stand_ins.contains(text)) return;
  const auto before =
      std::ranges::count_if(stand_ins, [&](const auto& entry) { return entry.second.starts_with(kind); });
  stand_ins.emplace(text, before == 0 ? kind : kind + std::to_string(before + 1));
}

void Withheld::add(const Withheld& other) {
  for (const auto& [text, stand_in] : other.stand_ins) add(text, stand_in.substr(0, stand_in.find_first_of(digits)));
  foreign.insert(other.foreign.begin(), other.foreign.end());
}

std::function<void(std::string&)> redactor(const Withheld& withheld) {
  std::vector<std::pair<std::string, std::string>> replacements;
  for (const auto& [text, stand_in] : withheld.stand_ins) {
    const auto is_wordy = [](unsigned char letter) { return std::isalpha(letter) != 0 || letter > 127; };
    if (is_own_word(text) || std::ranges::none_of(text, is_wordy)) continue;
    for (const std::string& spelling : {text, in_quotes(text), shell_word(text), spelt_out(text)})
      replacements.emplace_back(spelling, stand_in);
  }
  // The longest first, as one text may hold another.
  std::ranges::stable_sort(replacements, std::greater{}, [](const auto& each) { return each.first.size(); });
  std::vector<std::pair<std::string, std::string>> mended;
  for (std::string text : withheld.foreign) {
    for (const auto& [from, to] : replacements) text = replace_words(text, from, to);
    if (std::string clean = without_local_names(text); clean != text) mended.emplace_back(text, std::move(clean));
  }
  append(replacements, mended);
  return [=](std::string& field) {
    for (const auto& [from, to] : replacements) field = replace_words(field, from, to);
    field = without_paths(field);
  };
}

}  // namespace hostpace
