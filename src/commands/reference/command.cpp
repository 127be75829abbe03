#include "cli/command.hpp"

#include "cli/reference/outline.hpp"
#include "output/output_file.hpp"

namespace hostpace {
namespace {

/// Hidden: the build runs it.
class ReferenceCommand {
 public:
  explicit ReferenceCommand(CLI::App& command) : program_(*command.group("")->get_parent()) {
    command.add_option("FORM", form_)->required()->check(CLI::IsMember({"man", "bash", "zsh"}));
    command.add_option("PATH", path_);
  }

  [[nodiscard]] int run() const {
    const Outline outline = outline_of(program_);
    OutputFile{path_}.write(form_ == "man"    ? manual_page(outline)
                            : form_ == "bash" ? bash_completion(outline, default_command)
                                              : zsh_completion(outline, default_command));
    return exit_done;
  }

 private:
  const CLI::App& program_;
  std::string form_;
  std::string path_ = "-";
};

const bool has_reference_command =
    register_command<ReferenceCommand>("reference", "Write the man page, or a shell's completion.");

}  // namespace
}  // namespace hostpace
