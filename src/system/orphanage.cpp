#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "system/child.hpp"
#include "system/cpu_time.hpp"
#include "system/descriptor.hpp"

namespace hostpace {

Orphanage::Orphanage() {
  prctl(PR_GET_CHILD_SUBREAPER, &was_adopting_);
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphaned processes");
  for (const TaskStat& process : process_tree({}, getpid())) elders_.insert(process.id);
}

// Only our own children are killed, as only their ids cannot have been reused. Their children then become ours.
Orphanage::~Orphanage() {
  for (bool killed_any = true; killed_any;) {
    killed_any = false;
    for (const TaskStat& process : process_tree({}, getpid())) {
      if (process.parent != getpid() || elders_.contains(process.id) || kill(process.id, SIGKILL) != 0) continue;
      waitpid(process.id, nullptr, 0);
      killed_any = true;
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, was_adopting_);
}

}  // namespace hostpace
