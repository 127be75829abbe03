// The drivers: the threads or processes that run the step loop for one trial.
#pragma once

#include <list>
#include <thread>
#include <vector>

#include "runner/worker.hpp"
#include "system/placement.hpp"
#include "system/role.hpp"

namespace hostpace {

class Crew : boost::noncopyable {
 public:
  /// Starts the workers, which set up and then wait for the board to leave its first phase.
  Crew(const Job& job, const Placement& placement);
  ~Crew() { stop(); }

  /// Throws the reason if a worker has failed or died.
  void check() const;
  /// The CPU time of the worker processes, if there are any.
  [[nodiscard]] Duration children_cpu_time() const;

 private:
  void start(const Placement& placement);
  void stop();

  const Job& job_;
  std::vector<std::thread> threads_;
  std::list<RolePlayer> processes_;
};

/// 0 to `count` - 1.
std::vector<int> first_workers(int count);

/// A worker in a process of its own.
extern const Role worker_role;

}  // namespace hostpace
