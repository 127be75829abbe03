// Imposing a real CPU limit on this process and the children that it then starts.
#pragma once

#include <optional>
#include <string>

#include "system/cgroup.hpp"
#include "system/role.hpp"

namespace hostpace {

inline constexpr Duration quota_period = 100ms;

/// Moves the process into a new cgroup below its own, so every other limit on it still holds, and back when destroyed.
class Quota : boost::noncopyable {
 public:
  /// Throws, saying how to get a limit instead, where the user may not make one.
  explicit Quota(double cores, bool holds_this_process = true);
  ~Quota();

  /// As the kernel reports it.
  [[nodiscard]] double cores() const { return cores_; }
  /// Puts another process under the limit, until this is destroyed or hostpace is killed. It must be in this process's
  /// cgroup, or have ended.
  void admit(pid_t process) const;

 private:
  void impose(double cores, bool holds_this_process);
  void lift();

  Cgroup parent_;
  Cgroup own_;
  bool enables_controller_ = false;
  std::optional<RolePlayer> keeper_;
  double cores_ = 0;
};

/// Why such a limit cannot be set here. The only way to know is to set it.
std::optional<std::string> quota_refusal(double cores);

/// Removes the cgroup should this process be killed.
extern const Role quota_keeper_role;

}  // namespace hostpace
