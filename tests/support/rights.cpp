#include "tests/support/rights.hpp"

#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "system/cgroup.hpp"

namespace hostpace::test {

bool may_limit_cpu() {
  const SystemFiles files;
  const auto cgroups = cpu_cgroups(files);
  if (cgroups.empty() || quota_in_force(files, cgroups).value_or(1) < 1) return false;
  const Cgroup& own = cgroups.front();
  const bool delegated =
      !own.unified || std::ranges::count(words_of(files.read(own.folder / "cgroup.controllers")), "cpu") > 0;
  return delegated && access(own.folder.c_str(), W_OK) == 0 && access((own.folder / "cgroup.procs").c_str(), W_OK) == 0;
}

bool may_run_as(uid_t user, const std::filesystem::path& program) {
  const pid_t child = fork();
  if (child == 0) {
    const bool changed = setgroups(0, nullptr) == 0 && setgid(user) == 0 && setuid(user) == 0;
    _exit(changed && access(program.c_str(), X_OK) == 0 ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace hostpace::test
