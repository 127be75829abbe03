#include "system/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "input/ranges.hpp"

namespace hostpace {
namespace {

constexpr int first_unpassed_descriptor = 16;

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  auto pointers = mapped(strings, [](std::string& string) { return string.data(); });
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string{*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::optional<Ending> peek_at(pid_t pid, int options) {
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT | options) != 0) {
    if (errno != EINTR) checked(-1, "wait for a child process");
  }
  if (info.si_pid == 0) return std::nullopt;
  return Ending{info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status)};
}

}  // namespace

int Ending::shell_status() const {
  constexpr int killed_base = 128;
  return WIFEXITED(status) ? WEXITSTATUS(status) : killed_base + WTERMSIG(status);
}

std::string Ending::text() const {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  reader = Descriptor{ends[0]};
  writer = Descriptor{ends[1]};
}

Child::Child(const Launch& launch) : own_group_(launch.own_group) {
  auto arguments = launch.arguments;
  auto environment = environment_with(launch.environment);
  // An inherited SIG_IGN would have the kernel discard how children ended.
  if (struct sigaction found{}; sigaction(SIGCHLD, nullptr, &found) == 0 && found.sa_handler == SIG_IGN) {
    std::signal(SIGCHLD, SIG_DFL);
  }

  // Where a standard stream was closed, one of ours may have a number that the child is to get from another.
  std::map<int, Descriptor> passed;
  for (const auto& [theirs, ours] : launch.descriptors) {
    passed.emplace(theirs, checked(fcntl(ours, F_DUPFD_CLOEXEC, first_unpassed_descriptor), "pass on a descriptor"));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [theirs, ours] : passed) posix_spawn_file_actions_adddup2(&actions, ours.number(), theirs);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (own_group_) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const auto spawn = [&] {
    return posix_spawnp(&pid_, arguments.at(0).c_str(), &actions, &attributes, pointers_to(arguments).data(),
                        pointers_to(environment).data());
  };
  int error = spawn();
  // A script with no "#!" line is a shell's to run, as it is for execvp.
  if (error == ENOEXEC) {
    arguments.insert(arguments.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@")"});
    error = spawn();
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + arguments[0]);
}

Child::~Child() {
  if (!released_) kill(own_group_ ? -pid_ : pid_, SIGKILL);
  while (waitpid(pid_, nullptr, released_ ? WNOHANG : 0) < 0 && errno == EINTR) {
  }
}

std::optional<Ending> Child::ending() const { return peek_at(pid_, WNOHANG); }

Ending Child::wait() const { return *peek_at(pid_, 0); }

}  // namespace hostpace
