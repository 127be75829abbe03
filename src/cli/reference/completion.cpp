#include <fmt/ranges.h>

#include "cli/reference/outline.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

// A list is completed after its last comma.
constexpr const char* bash_script = R"(_{program}() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command=${{COMP_WORDS[1]}}
  local flags words='' files='' head='' place
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word == = ]] && word=''
  for ((place = 1; place < COMP_CWORD; place++)); do
    [[ ${{COMP_WORDS[place]}} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((place + 1)); else compopt -o default; fi
    return
  done
  [[ $command == -* ]] && command={usual}
  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
    words={commands}
  else
    case $command in
{cases}    esac
    ((COMP_CWORD == 1)) && flags+=' '{flags}
    [[ $word == -* ]] && words=$flags files=''
  fi
  [[ $word == *,* ]] && head=${{word%,*}},
  mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "${{word##*,}}" | sort -u)
  if [[ $files ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -f -- "$word")
  fi
}}
complete -F _{program} {program}
)";

constexpr const char* zsh_script = R"(#compdef {program}
local command={usual}
local -a described=(
{commands})
if [[ $words[2] != -* ]]; then
  ((CURRENT == 2)) && {{ _describe command described; return; }}
  command=$words[2]
  shift words
  ((CURRENT--))
fi
local dashes=$words[(i)--]
if ((dashes < CURRENT)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return
fi
case $command in
{cases}esac
)";

std::string all_flags(const Outline& command) {
  std::vector<std::string> flags;
  for (const OptionOutline& option : command.options) append(flags, option.flags);
  return shell_word(joined(flags, " "));
}

std::string bash_case(const Outline& command) {
  const auto offer = [](const OptionOutline& option) {
    return fmt::format("words={} files={}", shell_word(joined(option.choices, " ")),
                       option.takes_file() ? "yes" : "''");
  };
  std::string text =
      fmt::format("      {})\n        flags={}\n        case $previous in\n", command.name, all_flags(command));
  for (const OptionOutline& option : command.options) {
    if (!option.flags.empty() && !option.value.empty())
      text += fmt::format("          {}) {} ;;\n", fmt::join(option.flags, " | "), offer(option));
  }
  const auto argument = std::ranges::find(command.options, std::vector<std::string>{}, &OptionOutline::flags);
  if (argument != command.options.end()) text += fmt::format("          *) {} ;;\n", offer(*argument));
  return text + "        esac\n        ;;\n";
}

std::string zsh_action(const OptionOutline& option) {
  const std::string choices = joined(option.choices, " ");
  if (option.takes_file()) return fmt::format("{{compadd -- {}; _files}}", choices);
  return choices.empty() ? " " : "_sequence compadd - " + choices;
}

std::string zsh_case(const Outline& command) {
  std::vector<std::string> specs;
  for (const OptionOutline& option : command.options) {
    const std::string value = option.value.empty() ? "" : fmt::format(":{}:{}", option.value, zsh_action(option));
    const char* again = option.repeats ? "*" : "";
    if (option.flags.empty() && !option.is_command_line()) specs.push_back(shell_word(again + value));
    for (const std::string& flag : option.flags) {
      specs.push_back(shell_word(
          fmt::format("{}{}{}[{}]{}", again, flag, value.empty() ? "" : "=", escaped(option.help, "[]:\\"), value)));
    }
  }
  return fmt::format("  {})\n    _arguments \\\n      {}\n    ;;\n", command.name, fmt::join(specs, " \\\n      "));
}

}  // namespace

std::string bash_completion(const Outline& program, const std::string& usual_command) {
  return fmt::format(bash_script, fmt::arg("program", program.name), fmt::arg("usual", usual_command),
                     fmt::arg("commands", shell_word(joined(mapped(program.commands, &Outline::name), " "))),
                     fmt::arg("flags", all_flags(program)), fmt::arg("cases", sum_of(program.commands, bash_case)));
}

std::string zsh_completion(const Outline& program, const std::string& usual_command) {
  const auto described = [](const Outline& command) {
    return "  " + shell_word(command.name + ":" + command.help) + "\n";
  };
  return fmt::format(zsh_script, fmt::arg("program", program.name), fmt::arg("usual", usual_command),
                     fmt::arg("commands", sum_of(program.commands, described)),
                     fmt::arg("cases", sum_of(program.commands, zsh_case)));
}

}  // namespace hostpace
