#include "job/stand_in.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "job/signal_witness.hpp"
#include "system/system_files.hpp"

namespace hostpace {
namespace {

constinit std::atomic<pid_t> command_pid{0};
constinit std::atomic<const SignalWitness*> group_witness{nullptr};
/// How often each signal came before there was a command.
constinit std::array<std::atomic<int>, NSIG> early_signals{};
/// These may have been meant for the group, so a command that has left it is spared them.
constinit sigset_t ignored_at_start{};

/// A terminal stops the whole group for its input and output, and a fault is this process's own.
bool is_passed_on(int signal) {
  constexpr std::array kept{SIGKILL, SIGSTOP, SIGTTIN, SIGTTOU, SIGCHLD, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  return std::ranges::count(kept, signal) == 0;
}

/// `timeout` signals its child and at once the whole group. A command gets those two as one, so the second, which is by
/// now pending here, is dropped. Real-time signals are never merged.
void drop_repeat(int signal, const SignalWitness& witness) {
  const sigset_t same = set_of(signal);
  constexpr timespec at_once{};
  // If the witness has the repeat too, it must not keep it for a later signal.
  if (signal < SIGRTMIN && sigtimedwait(&same, nullptr, &at_once) == signal) std::ignore = witness.saw(signal);
}

bool is_to_continue() {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

/// From the signal's own handler, so that a shell sees its job stop.
void stop_by(int signal) {
  const struct sigaction stopping{};
  struct sigaction found{};
  const sigset_t same = set_of(signal);
  sigaction(signal, &stopping, &found);
  std::raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &same, nullptr);
  sigaction(signal, &found, nullptr);
}

bool shares_group(pid_t command) { return getpgid(command) == getpgrp(); }

/// A command that leads a group of its own, as `timeout` does, has its workload there.
void signal_job(pid_t command, int signal) { kill(getpgid(command) == command ? -command : command, signal); }

void stop_with(pid_t command, bool is_stopped) {
  // Stopping would cancel a SIGCONT that has come meanwhile.
  if (is_to_continue()) return;
  const bool stops_it = command > 0 && !is_stopped;
  if (stops_it) signal_job(command, SIGTSTP);
  stop_by(SIGTSTP);
  // Where no shell could continue this process, the kernel has not stopped it.
  if (stops_it) signal_job(command, SIGCONT);
}

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  const int found_errno = errno;
  const SignalWitness* witness = group_witness;
  const pid_t command = command_pid;
  // SIGCONT and SIGTSTP cancel each other, so the witness may hold a stale one. A second SIGCONT does no harm.
  const bool has_it = witness != nullptr && signal != SIGCONT && witness->saw(signal);
  if (has_it) drop_repeat(signal, *witness);
  if (signal == SIGTSTP) {
    stop_with(command, has_it);
  } else if (command == 0) {
    ++early_signals[static_cast<std::size_t>(signal)];
  } else if (command > 0 && signal == SIGCONT) {
    signal_job(command, signal);
    if (witness != nullptr) witness->resume();
  } else if (command > 0 && !has_it && info->si_pid != command && info->si_pid != getpid() &&
             (sigismember(&ignored_at_start, signal) == 0 || shares_group(command))) {
    info->si_code == SI_QUEUE ? sigqueue(command, signal, info->si_value) : kill(command, signal);
  }
  errno = found_errno;
}

enum class Ignored { left, caught };

void catch_signals(Ignored ignored) {
  struct sigaction passing{};
  passing.sa_sigaction = pass_on;
  passing.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&passing.sa_mask);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction found{};
    if (!is_passed_on(signal) || sigaction(signal, nullptr, &found) != 0) continue;
    if (found.sa_handler == SIG_IGN) sigaddset(&ignored_at_start, signal);
    // Whoever ignores SIGTSTP here wants the job never to stop.
    if (found.sa_handler != SIG_IGN || (ignored == Ignored::caught && signal != SIGTSTP))
      sigaction(signal, &passing, nullptr);
  }
}

/// So that the other end of a pipe sees it close when the command closes it.
void let_go_of_inherited(bool keeps_extras) {
  const Descriptor nothing{open("/dev/null", O_RDWR | O_CLOEXEC)};
  for (const std::string& name : SystemFiles{}.list("/proc/self/fd")) {
    const int number = std::stoi(name);
    // Our own files close on exec, even one that has the number of a stream which was closed from the start.
    if (number == STDERR_FILENO || fcntl(number, F_GETFD) != 0) continue;
    if (number < STDERR_FILENO) dup2(nothing.number(), number);
    // Closing a file would release the locks on it that this process was started with.
    struct stat status{};
    const bool has_other_end = fstat(number, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    if (number > STDERR_FILENO && has_other_end && !keeps_extras) close(number);
  }
}

}  // namespace

Ending stand_in_for(Launch launch, bool keeps_extra_descriptors) {
  launch.own_group = false;
  // The command inherits what is ignored, as under nohup, only if it stays so here. It may then handle that itself.
  catch_signals(Ignored::left);
  const Child child{launch};
  command_pid = child.pid();
  catch_signals(Ignored::caught);
  for (int signal = 1; signal < NSIG; ++signal) {
    for (int times = early_signals.at(static_cast<std::size_t>(signal)); times > 0; --times) kill(child.pid(), signal);
  }
  let_go_of_inherited(keeps_extra_descriptors);
  sigset_t all;
  sigset_t found;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &found);
  const SignalWitness witness{child.pid(), launch.arguments};
  group_witness = &witness;
  pthread_sigmask(SIG_SETMASK, &found, nullptr);
  const Ending ending = child.wait();
  command_pid = -1;
  group_witness = nullptr;
  return ending;
}

int end_like(const Ending& ending) {
  if (WIFSIGNALED(ending.status)) {
    // A core file of the launcher would overwrite the command's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(ending.status), SIG_DFL);
    std::raise(WTERMSIG(ending.status));
  }
  return ending.shell_status();
}

}  // namespace hostpace
