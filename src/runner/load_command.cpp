#include "runner/load_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include "input/secrets.hpp"
#include "runner/load_threads.hpp"
#include "system/cpu_time.hpp"

namespace hostpace {
namespace {

// How often the keeper looks whether the command has finished.
constexpr int keeper_poll_ms = 20;

/// Reaps what has ended, and says whether any child is left.
bool children_left() {
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return reaped == 0;
}

/// Returns the status of the first run that fails, or 0 when dismissed.
int repeat_command(const std::string& command) {
  const Descriptor nowhere{checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null")};
  const Launch launch{.arguments = {"/bin/sh", "-c", command},
                      .descriptors = {{0, nowhere.number()}, {1, nowhere.number()}, {2, nowhere.number()}},
                      .own_group = false};
  for (;;) {
    {
      const Child shell{launch};
      while (!shell.ending()) {
        if (dismissed(keeper_poll_ms)) return 0;
      }
      if (const Ending ending = shell.wait(); !ending.succeeded()) return ending.shell_status();
    }
    // What it left running in the background is still the load.
    while (children_left()) {
      if (dismissed(keeper_poll_ms)) return 0;
    }
  }
}

int keep_load(std::span<const std::string> arguments) {
  const Orphanage orphanage;
  lower_priority(parse_name<LoadPriority>("priority", arguments[1]));
  return repeat_command(arguments[0]);
}

}  // namespace

const Role load_keeper_role{"load-keeper", keep_load};

LoadCommand::LoadCommand(const std::string& command, LoadPriority priority, Orphans orphans)
    : command_(without_secrets(command)),
      orphanage_(orphans == Orphans::killed ? std::make_unique<Orphanage>() : nullptr),
      keeper_(load_keeper_role, {command, name_of(priority)}) {}

LoadCommand::~LoadCommand() {
  keeper_.dismiss();
  keeper_.child().wait();
}

void LoadCommand::check() const {
  if (const auto ending = keeper_.child().ending()) {
    throw std::runtime_error(
        fmt::format("the load command {} {}; run it alone to see why", in_quotes(command_), ending->text()));
  }
}

Duration LoadCommand::cpu_time() const {
  return sum_of(process_tree({}, keeper_.child().pid()), [](const TaskStat& process) {
    return process.user_time + process.system_time + process.children_time;
  });
}

}  // namespace hostpace
