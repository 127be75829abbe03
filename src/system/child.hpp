// Child processes. They are spawned, never forked: a copy of a process that uses CUDA cannot use it.
#pragma once

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "system/descriptor.hpp"

namespace hostpace {

/// How a process ended.
struct Ending {
  int status = 0;  ///< As waitpid gives it.

  [[nodiscard]] bool succeeded() const { return status == 0; }
  /// The exit status, or 128 and the signal.
  [[nodiscard]] int shell_status() const;
  /// "exited with status 3", "was killed by signal 9 (Killed)".
  [[nodiscard]] std::string text() const;
};

struct Pipe {
  Pipe();
  Descriptor reader;
  Descriptor writer;
};

struct Launch {
  std::vector<std::string> arguments;              ///< The first is looked up in PATH.
  std::map<int, int> descriptors;                  ///< The child's number for each of ours that it gets.
  std::map<std::string, std::string> environment;  ///< Set on top of ours.
  /// In a process group of its own, it does not get the terminal's Ctrl-C, and its children are killed with it.
  bool own_group = true;
};

/// Owns a child: destroying this kills it, and waits for it.
class Child : boost::noncopyable {
 public:
  explicit Child(const Launch& launch);
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Does not wait. The child keeps its id, and /proc entry, until this object is destroyed.
  [[nodiscard]] std::optional<Ending> ending() const;
  Ending wait() const;
  /// Lets it run on when this is destroyed.
  void release() { released_ = true; }

 private:
  pid_t pid_ = 0;
  bool own_group_;
  bool released_ = false;
};

/// While this lives, the process adopts its descendants' orphans, so that not even a daemon gets away.
/// Destroying it kills every descendant that has appeared since. Destroy any Child made since then first.
class Orphanage : boost::noncopyable {
 public:
  Orphanage();
  ~Orphanage();

 private:
  std::set<pid_t> elders_;
  int was_adopting_ = 0;
};

}  // namespace hostpace
