// Telling a signal to this process from one to its whole group, which the kernel does not say.
//
// A witness is a child in the same group, to which nobody has reason to send a signal of its own. What it gets, the
// rest of the group has got too. That also holds for a scheduler that signals each process of a job in turn.
// If the command leaves the group, so does the witness, and it then gets only such a scheduler's signals.
#pragma once

#include <csignal>
#include <optional>

#include "system/role.hpp"

namespace hostpace {

extern const Role witness_role;

sigset_t set_of(int signal);

class SignalWitness {
 public:
  /// The witness carries the command in its own line, so that a signal sent by a pattern for the one reaches both.
  /// Call with every signal blocked, which it inherits.
  SignalWitness(pid_t id, std::vector<std::string> command);

  /// Whether the command has got this signal too, or does within a few milliseconds. A signal handler may call it.
  [[nodiscard]] bool saw(int signal) const;
  /// In case it was stopped with the group. A signal handler may call it.
  void resume() const;

 private:
  Descriptor socket_;
  std::optional<RolePlayer> player_;  ///< Unset if it could not be started.
};

}  // namespace hostpace
