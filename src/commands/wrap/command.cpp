#include "cli/command.hpp"

#include <fmt/ranges.h>

#include "commands/wrap/wrapped_run.hpp"
#include "input/error.hpp"
#include "output/output_file.hpp"

namespace hostpace {
namespace {

class WrapCommand {
 public:
  explicit WrapCommand(CLI::App& command) : command_(add_command_argument(command)) {
    command.add_option("--wait", wait_, "How it waits: " + joined(mapped(preload::modes, mode_name)))
        ->type_name("MODE")
        ->capture_default_str();
    command.add_flag("--pin", pin_, "Keep each process on the CPUs near the card that it opens");
    command.add_option("--save", save_, "Save its typical step as an experiment file")->type_name("FILE");
  }

  [[nodiscard]] int run() const {
    const Wrapping wrapping{at_place("--wait", [&] { return parse_mode(wait_); }), pin_};
    const auto file = save_ ? std::optional{at_place("--save", [&] { return OutputFile{*save_}; })} : std::nullopt;
    if (file && file->is_stdout()) throw InputError("--save: standard output is the command's; give a file");
    if (file) at_place("--save", [&] { require_own_kind(*file, "save"); });
    return run_wrapped(command_->results(), wrapping, file);
  }

 private:
  std::string wait_ = mode_name(Wrapping{}.mode);
  bool pin_ = false;
  std::optional<std::string> save_;
  const CLI::Option* command_;
};

const bool has_wrap_command = register_command<WrapCommand>("wrap", "Run my program with another way of waiting.");

}  // namespace
}  // namespace hostpace
