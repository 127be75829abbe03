#include "job/stand_in.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "job/signal_witness.hpp"

namespace hostpace {
namespace {

constinit std::atomic<pid_t> command_pid{0};
constinit std::atomic<const SignalWitness*> group_witness{nullptr};
/// How often each signal came before there was a command.
constinit std::array<std::atomic<int>, NSIG> early_signals{};

/// Stopping and continuing reach the command through the process group, and a fault is this process's own.
bool is_passed_on(int signal) {
  constexpr std::array kept{SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT,
                            SIGCHLD, SIGSEGV, SIGBUS,  SIGILL,  SIGFPE};
  return std::ranges::count(kept, signal) == 0;
}

/// `timeout` signals its child and at once the whole group. A command gets those two as one, so the second, which is by
/// now pending here, is dropped. Real-time signals are never merged.
void drop_repeat(int signal, const SignalWitness& witness) {
  sigset_t same;
  sigemptyset(&same);
  sigaddset(&same, signal);
  constexpr timespec at_once{};
  // If the witness has the repeat too, it must not keep it for a later signal.
  if (signal < SIGRTMIN && sigtimedwait(&same, nullptr, &at_once) == signal) std::ignore = witness.saw(signal);
}

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  const int found_errno = errno;
  const SignalWitness* witness = group_witness;
  const pid_t command = command_pid;
  const bool has_it = witness != nullptr && witness->saw(signal) && getpgid(command) == getpgrp();
  if (has_it) drop_repeat(signal, *witness);
  if (command == 0) {
    ++early_signals[static_cast<std::size_t>(signal)];
  } else if (command > 0 && !has_it && info->si_pid != command && info->si_pid != getpid()) {
    info->si_code == SI_QUEUE ? sigqueue(command, signal, info->si_value) : kill(command, signal);
  }
  errno = found_errno;
}

void catch_signals() {
  struct sigaction passing{};
  passing.sa_sigaction = pass_on;
  passing.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&passing.sa_mask);
  for (int signal = 1; signal < NSIG; ++signal) {
    // The command inherits what is ignored, as under nohup, only if it stays so here.
    struct sigaction found{};
    if (is_passed_on(signal) && sigaction(signal, nullptr, &found) == 0 && found.sa_handler != SIG_IGN) {
      sigaction(signal, &passing, nullptr);
    }
  }
}

/// So that the other end of a pipe sees it close when the command closes it.
void let_go_of_streams() {
  const Descriptor nothing{open("/dev/null", O_RDWR | O_CLOEXEC)};
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    // With a stream closed from the start, its number may by now be a file of ours.
    if (fcntl(stream, F_GETFD) == 0) dup2(nothing.number(), stream);
  }
}

}  // namespace

Ending stand_in_for(Launch launch) {
  launch.own_group = false;
  catch_signals();
  const Child child{launch};
  command_pid = child.pid();
  for (int signal = 1; signal < NSIG; ++signal) {
    for (int times = early_signals.at(static_cast<std::size_t>(signal)); times > 0; --times) kill(child.pid(), signal);
  }
  let_go_of_streams();
  sigset_t all;
  sigset_t found;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &found);
  const SignalWitness witness{launch.arguments};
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
