// The user's own neighbour: a shell command, run again whenever it finishes.
#pragma once

#include <memory>

#include "experiment/config.hpp"
#include "system/child.hpp"
#include "system/role.hpp"

namespace hostpace {

/// A keeper process runs the command, and kills all that it started once this object, or this process, is gone.
class LoadCommand : boost::noncopyable {
 public:
  /// Should the keeper be killed, this process can adopt and kill what it leaves. It would do so to a job's orphans
  /// too.
  enum class Orphans { killed, left_alone };
  /// The command inherits the calling thread's CPUs.
  LoadCommand(const std::string& command, LoadPriority priority, Orphans orphans = Orphans::killed);
  ~LoadCommand();

  /// Throws if the command has failed.
  void check() const;
  /// Of the command and all its descendants, in the ticks of /proc.
  [[nodiscard]] Duration cpu_time() const;

 private:
  std::string command_;
  std::unique_ptr<Orphanage> orphanage_;
  RolePlayer keeper_;
};

extern const Role load_keeper_role;

}  // namespace hostpace
