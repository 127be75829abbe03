#include "cli/reference/outline.hpp"

#include <algorithm>

#include "input/words.hpp"

namespace hostpace {
namespace {

/// From "Their priority: normal, nice, idle", with perhaps another sentence after it.
std::vector<std::string> choices_in(const std::string& help) {
  const auto colon = help.rfind(": ");
  if (colon == std::string::npos) return {};
  auto words = split(help.substr(colon + 1, help.find(". ", colon) - colon - 1), ',');
  const auto is_name = [](const std::string& word) { return word == shell_word(word); };
  return words.size() > 1 && std::ranges::all_of(words, is_name) ? words : std::vector<std::string>{};
}

OptionOutline outline_of(const CLI::Option& option) {
  OptionOutline outline{.help = option.get_description(),
                        .choices = choices_in(option.get_description()),
                        .required = option.get_required(),
                        .repeats = option.get_items_expected_max() > 1};
  for (const std::string& name : option.get_snames()) outline.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) outline.flags.push_back("--" + name);
  if (option.get_positional()) {
    outline.value = option.get_name(true);
  } else if (option.get_items_expected_max() > 0) {
    // CLI11 puts what its validators ask for after a colon.
    outline.value = split(option.get_type_name(), ':').front();
  }
  if (!outline.value.empty() && !option.get_default_str().empty())
    outline.help += " (" + option.get_default_str() + ")";
  return outline;
}

}  // namespace

bool OptionOutline::takes_file() const {
  return std::ranges::any_of(std::array{"FILE", "PATH", "RESULT", "EXPERIMENT", "MACHINE"},
                             [&](const char* word) { return value.find(word) != std::string::npos; });
}

Outline outline_of(const CLI::App& app) {
  Outline outline{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) outline.options.push_back(outline_of(*option));
  }
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    if (!command->get_group().empty()) outline.commands.push_back(outline_of(*command));
  }
  return outline;
}

}  // namespace hostpace
