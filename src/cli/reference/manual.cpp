
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "cli/reference/outline.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

std::string roff(std::string_view text) {
  std::string marked{text};
  for (const auto& [from, to] : {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"`", "\\(ga"}, {"\n", " "}})
    boost::replace_all(marked, from, to);
  return "\\&" + marked;
}

std::string synopsis(const Outline& program, const Outline& command) {
  std::string line = fmt::format("\\fB{} {}\\fR [\\fIOPTIONS\\fR]", roff(program.name), roff(command.name));
  for (const OptionOutline& option : command.options) {
    if (!option.flags.empty()) continue;
    const std::string word = fmt::format("\\fI{}\\fR{}", roff(option.value), option.repeats ? "..." : "");
    line += option.is_command_line() ? " \\-\\- " + word : option.required ? " " + word : " [" + word + "]";
  }
  return line + "\n";
}

std::string option_list(const std::vector<OptionOutline>& options) {
  return sum_of(options, [](const OptionOutline& option) {
    const std::string flags = joined(option.flags);
    return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(flags), flags.empty() ? "" : " ", roff(option.value),
                       roff(option.help));
  });
}

}  // namespace

std::string manual_page(const Outline& program) {
  std::string page =
      fmt::format(".TH {} 1 \"\" \"{} {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n",
                  boost::to_upper_copy(program.name), program.name, HOSTPACE_VERSION, program.name, roff(program.help));
  for (const Outline& command : program.commands) page += synopsis(program, command) + ".br\n";
  page += ".SH OPTIONS\n" + option_list(program.options) + ".SH COMMANDS\n";
  for (const Outline& command : program.commands) {
    auto options = command.options;
    std::erase_if(options, [](const OptionOutline& option) { return std::ranges::count(option.flags, "--help") > 0; });
    page +=
        fmt::format(".SS {} {}\n{}\n{}", program.name, roff(command.name), roff(command.help), option_list(options));
  }
  return page +
         ".SH EXIT STATUS\n0 when done, 1 on failure, 2 for bad input. \\fBwrap\\fR exits as its command does.\n"
         ".SH SEE ALSO\nThe guides in \\fIshare/doc/hostpace\\fR, under the prefix of the installation.\n";
}

}  // namespace hostpace
