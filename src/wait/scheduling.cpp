#include "wait/scheduling.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace hostpace::wait {
namespace {

// The kernel's lower limit.
constexpr Time shortest_slice = 100us;

/// The first version of the kernel's sched_attr, which glibc declares only from 2.41.
struct SchedulerAttributes {
  std::uint32_t size = sizeof(SchedulerAttributes);
  std::uint32_t policy = 0;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t slice = 0;  ///< Nanoseconds. Reads as 0 before Linux 6.12; writing 0 selects the default.
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

std::optional<SchedulerAttributes> ordinary_attributes() {
  SchedulerAttributes attributes;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return std::nullopt;
  return attributes.policy == SCHED_OTHER ? std::optional{attributes} : std::nullopt;
}

bool set_slice(SchedulerAttributes attributes, std::uint64_t slice) {
  attributes.slice = slice;
  return syscall(SYS_sched_setattr, 0, &attributes, 0) == 0;
}

bool is_filtered() { return prctl(PR_GET_SECCOMP) > 0; }

}  // namespace

std::optional<std::uint64_t> shorten_slice(Time length) {
  const auto wanted = static_cast<std::uint64_t>(std::max(shortest_slice, length).count());
  const auto found = is_filtered() ? std::nullopt : ordinary_attributes();
  return found && found->slice > wanted && set_slice(*found, wanted) ? std::optional{found->slice} : std::nullopt;
}

void restore_slice(std::uint64_t found) {
  // Read afresh, as someone may have changed the thread's priority meanwhile.
  const auto current = ordinary_attributes();
  if (!current) return;
  // The kernel does not say whether a slice is the default, so try that first.
  static constinit std::atomic<std::uint64_t> default_slice{0};
  if (!set_slice(*current, 0) || found == default_slice) return;
  const auto restored = ordinary_attributes();
  if (!restored) return;
  if (default_slice != restored->slice) default_slice = restored->slice;
  if (restored->slice != found) set_slice(*restored, found);
}

void move_to_cpu(pthread_t thread, int cpu) {
  if (cpu < 0 || cpu >= CPU_SETSIZE || is_filtered()) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(static_cast<unsigned>(cpu), &only);
  pthread_setaffinity_np(thread, sizeof only, &only);
}

}  // namespace hostpace::wait
