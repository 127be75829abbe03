#pragma once

#include <sys/types.h>

#include <filesystem>

namespace hostpace::test {

/// Whether this process may make a CPU cgroup below its own. It asks the system, and not the code under test.
bool may_limit_cpu();

/// Whether a child may take this number as its user and group, and then run the program. The root of a user namespace
/// often may not.
bool may_run_as(uid_t user, const std::filesystem::path& program);

}  // namespace hostpace::test
