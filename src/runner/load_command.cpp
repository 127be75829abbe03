#include "runner/load_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "input/secrets.hpp"
#include "runner/load_threads.hpp"
#include "system/cpu_time.hpp"

namespace hostpace {
namespace {

// How often the keeper looks whether the command has finished.
constexpr int keeper_poll_ms = 20;
constexpr int stopped_poll_ms = 100;

/// Reaps what has ended, and says whether any child is left.
bool children_left() {
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return reaped == 0;
}

/// The keeper's process group gets no Ctrl-Z, and the keeper must stay awake to clean up. So it passes the stop on.
bool dismissed_after_any_stop() {
  const auto parent_is_stopped = [] {
    const auto parent = task_stat({}, fmt::format("/proc/{}", getppid()));
    return parent && parent->state == 'T';
  };
  const auto signal_load = [](int signal) {
    for (const TaskStat& process : process_tree({}, getpid())) {
      if (process.id != getpid()) kill(process.id, signal);
    }
  };
  bool is_dismissed = dismissed(keeper_poll_ms);
  if (is_dismissed || !parent_is_stopped()) return is_dismissed;
  // Again and again, for a process that was just being started.
  do {
    signal_load(SIGSTOP);
    is_dismissed = dismissed(stopped_poll_ms);
  } while (!is_dismissed && parent_is_stopped());
  signal_load(SIGCONT);
  return is_dismissed;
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
        if (dismissed_after_any_stop()) return 0;
      }
      if (const Ending ending = shell.wait(); !ending.succeeded()) return ending.shell_status();
    }
    // What it left running in the background is still the load.
    while (children_left()) {
      if (dismissed_after_any_stop()) return 0;
    }
  }
}

int keep_load(std::span<const std::string> arguments) {
  // Linux hangs up on a group with a stopped process when its parent dies. A handler is not inherited by the load.
  std::signal(SIGHUP, [](int) {});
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
