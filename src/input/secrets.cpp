#include "input/secrets.hpp"

#include <regex>

namespace hostpace {
namespace {

/// Matches what stands before a secret. Every repeat is bounded, as std::regex recurses for each character.
const std::regex& before_secret() {
  static const std::string name =
      "(?:key|token|secret|pass(?:word|wd|phrase)?|_pwd?|credentials?|auth(?:orization)?|cookie|sig(?:nature)?)";
  static const std::regex pattern{
      name + R"(\\?["']?(?: ?= ?(?=["'])|=|: ?)(?:(?:bearer|basic|token) )?)"    // API_KEY=, Authorization: Bearer
          + R"(|(?:^|\s)-[\w-]{0,40})" + name + R"(\s{1,8}(?!-))"                // --token
          + R"(|\s(?:-u|--user)[ =](?!\d{1,6}:\d{1,6}\s)["']?[\w.@-]{1,64}:)"    // curl's password, and no uid:gid
          + R"(|(://[^\s/:@]{0,64}:)(?=[^\s/]{1,200}@))"                         // The same in a URL
          + R"(|\b(?=(?:gh[ops]_|github_pat_|glpat-|xox[abp]-|AKIA)[\w-]{15}))"  // Services' tokens
          + R"(|\b(?=(?:sk-[\w-]{0,60}|hf_)[a-z\d]{15}))",                       // And no hf_data_loader.py
      std::regex::icase};
  return pattern;
}

/// To its closing quote if it starts with one, and otherwise to the end of the shell's word or of a quote around it.
std::size_t value_length(std::string_view text) {
  const bool quoted = text.starts_with('"') || text.starts_with('\'');
  const std::string_view ends = quoted ? text.substr(0, 1) : " \t\n;&|)\"'";
  std::size_t length = quoted ? 1 : 0;
  while (length < text.size() && ends.find(text[length]) == std::string_view::npos)
    length += text[length] == '\\' && ends != "'" ? 2 : 1;
  return std::min(length + (quoted ? 1 : 0), text.size());
}

/// The shell fills in "$API_KEY" when the command runs, and "sort --key 2", a switch or a key's path hides nothing.
bool is_harmless(std::string_view value) {
  static const std::regex harmless{R"("?[$`]|[.~]/|(\d{0,3}|true|false|yes|no|on|off)$)", std::regex::icase};
  return std::regex_search(value.begin(), value.end(), harmless, std::regex_constants::match_continuous);
}

}  // namespace

std::string without_secrets(const std::string& command) {
  if (command.empty()) return command;
  std::string shown;
  std::size_t done = 0;
  for (std::sregex_iterator match{command.begin(), command.end(), before_secret()}, end; match != end; ++match) {
    const auto start = static_cast<std::size_t>(match->position() + match->length());
    if (start < done) continue;
    const std::string_view rest = std::string_view{command}.substr(start);
    const bool in_url = (*match)[1].matched;
    const std::string_view value =
        rest.substr(0, in_url ? rest.rfind('@', rest.find_first_of("/ \t\n")) : value_length(rest));
    if (is_harmless(value) || value.starts_with(secret_mark)) continue;
    shown.append(command, done, start - done).append(secret_mark);
    done = start + value.size();
  }
  return shown.append(command, done);
}

}  // namespace hostpace
