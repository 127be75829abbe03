// Keeping a running job on some CPUs, for a while.
#pragma once

#include <functional>

#include "job/keeper.hpp"

namespace hostpace {

/// Whatever is changed through this is put back when it is destroyed, or by the keeper.
class Confinement : boost::noncopyable {
 public:
  /// The CPUs for a thread of a process, which is `rank` or descends from it; zero stands for none of the ranks.
  /// `own` are those that it had.
  using Rule = std::function<CpuSet(pid_t rank, pid_t thread, const CpuSet& own)>;

  Confinement(JobKeeper& keeper, pid_t root, std::set<pid_t> ranks);
  ~Confinement();

  /// Throws if the kernel does not do it.
  void apply(const Rule& rule);
  /// Whether the ranks still have what they were given. A job may set its own affinity at any time.
  [[nodiscard]] bool holds() const;

 private:
  JobKeeper& keeper_;
  std::set<pid_t> ranks_;
  Ledger ledger_;
  std::map<pid_t, CpuSet> given_;
};

}  // namespace hostpace
