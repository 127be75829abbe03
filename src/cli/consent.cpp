#include "cli/consent.hpp"

#include <unistd.h>

#include <iostream>

#include "input/error.hpp"
#include "input/secrets.hpp"
#include "input/words.hpp"

namespace hostpace {

Consent::Consent(CLI::App& command)
    : command_(command),
      allowed_(command.add_flag("--allow-commands")->description("Run the load_command of a file without asking")) {}

void Consent::ask_about(std::set<std::string> commands) const {
  commands.erase("");
  if (const CLI::Option* typed = command_.get_option_no_throw("--load-command")) {
    for (const std::string& command : typed->results()) commands.erase(command);
  }
  for (const std::string& command : commands) {
    if (command.find(secret_mark) != std::string::npos)
      throw InputError("the load command {} was saved without its secret; give it again, whole, with --load-command",
                       spelt_out(command));
  }
  if (commands.empty() || allowed_->as<bool>()) return;

  std::string shown = "This file would run, in a shell, as you:\n";
  for (const std::string& command : commands) shown += "  " + spelt_out(command) + "\n";
  std::fputs(shown.c_str(), stderr);
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0)
    throw InputError("nothing was run; if you trust the load_command above, add --allow-commands");
  std::fputs("Go ahead? [y/N] ", stderr);
  std::string answer;
  std::getline(std::cin, answer);
  answer = lower_case(trimmed(answer));
  if (answer != "y" && answer != "yes") throw InputError("nothing was run");
}

}  // namespace hostpace
