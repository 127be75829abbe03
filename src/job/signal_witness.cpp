#include "job/signal_witness.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace hostpace {
namespace {

constexpr int witness_socket = 3;
// For a sender that goes through the processes one by one.
constexpr timespec witness_grace{.tv_sec = 0, .tv_nsec = 10'000'000};

// A command that leaves its group nearly always does so at its start.
constexpr int longest_milliseconds_between_looks = 10'000;

/// Whether only the signals that reach the command reach this process.
bool hears_as(pid_t command) { return getpgrp() == getpid() || getpgrp() == getpgid(command); }

/// Every signal is blocked from before it starts, and so stays pending until it is asked about.
int bear_witness(std::span<const std::string> arguments) {
  const pid_t command = std::stoi(arguments.front());
  for (int pause = 1;; pause = std::min(2 * pause, longest_milliseconds_between_looks)) {
    if (pollfd question{.fd = witness_socket, .events = POLLIN, .revents = 0}; poll(&question, 1, pause) <= 0) {
      if (!hears_as(command)) setpgid(0, 0);
      continue;
    }
    int signal = 0;
    if (recv(witness_socket, &signal, sizeof signal, MSG_WAITALL) != sizeof signal) return 0;
    const sigset_t asked = set_of(signal);
    const bool saw = sigtimedwait(&asked, nullptr, &witness_grace) == signal && hears_as(command);
    send(witness_socket, &saw, sizeof saw, MSG_NOSIGNAL);
  }
}

}  // namespace

const Role witness_role{.name = "witness", .play = bear_witness, .own_group = false};

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

SignalWitness::SignalWitness(pid_t id, std::vector<std::string> command) {
  command.insert(command.begin(), std::to_string(id));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Descriptor{ends[0]};
  const Descriptor theirs{ends[1]};
  try {
    player_.emplace(witness_role, command, std::map{std::pair{witness_socket, theirs.number()}});
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): every signal then counts as this process's own.
  }
}

void SignalWitness::resume() const {
  if (player_) kill(player_->child().pid(), SIGCONT);
}

bool SignalWitness::saw(int signal) const {
  bool seen = false;
  return send(socket_.number(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
         recv(socket_.number(), &seen, sizeof seen, 0) == sizeof seen && seen;
}

}  // namespace hostpace
