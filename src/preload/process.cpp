#include "preload/process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "preload/recording.hpp"

namespace hostpace::preload {
namespace {

constinit Process this_process;
constinit std::array<char, 32> unknown_mode{};
constinit std::atomic<bool> mode_is_unknown{false};

Tally* map_tally(const char* path) {
  const int file = open_launcher_file(path, tally_name, sizeof(Tally));
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory != MAP_FAILED ? static_cast<Tally*>(memory) : nullptr;
}

/// The path is one of the launcher's descriptors. A program of another user cannot open that, but may have inherited
/// it.
Tally* find_tally(const char* path) {
  if (Tally* tally = map_tally(path)) return tally;
  const char* number = std::strrchr(path, '/');
  std::array<char, 32> inherited{};
  std::snprintf(inherited.data(), inherited.size(), "/proc/self/fd%s", number != nullptr ? number : "");
  return map_tally(inherited.data());
}

void read_environment() {
  const int found_errno = errno;
  if (const char* name = std::getenv(wait_variable); name != nullptr && *name != '\0') {
    const auto* known = std::ranges::find_if(modes, [&](Mode mode) { return strcasecmp(mode_name(mode), name) == 0; });
    if (known != modes.end()) {
      this_process.mode = *known;
    } else {
      std::snprintf(unknown_mode.data(), unknown_mode.size(), "%s", name);
      mode_is_unknown = true;
    }
  }
  const char* pin = std::getenv(pin_variable);
  this_process.pin = pin != nullptr && std::strcmp(pin, "1") == 0;

  const char* path = std::getenv(tally_variable);
  if (Tally* tally = this_process.tally = path != nullptr ? find_tally(path) : nullptr) {
    ++tally->loads;
    wait::share_latest_waiters(&tally->latest_waiters);
    // The launcher stands in for its command, and SIGKILL is the one fatal signal that it cannot pass on.
    if (getppid() == tally->launcher) prctl(PR_SET_PDEATHSIG, SIGKILL);
  }
  find_record();
  errno = found_errno;
}

[[gnu::constructor]] void on_load() { process(); }

/// Only a program that uses CUDA says this, and not every tool that a script runs.
void report_unknown_mode() {
  if (!mode_is_unknown.exchange(false)) return;
  std::fprintf(stderr, "hostpace: %s=%s is not a wait, so adaptive is used. The waits are:", wait_variable,
               unknown_mode.data());
  for (const Mode mode : modes) std::fprintf(stderr, " %s", mode_name(mode));
  std::fputs("\n", stderr);
}

}  // namespace

int open_launcher_file(const char* path, const char* name, std::size_t size) {
  // On another node, or once the launcher has gone, the path may lead to any file.
  std::array<char, 64> target{};
  if (readlink(path, target.data(), target.size() - 1) <= 0 || std::strstr(target.data(), name) == nullptr) return -1;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  struct stat status{};
  if (file < 0 || (fstat(file, &status) == 0 && static_cast<std::size_t>(status.st_size) == size)) return file;
  close(file);
  return -1;
}

const Process& process() {
  // Another library's constructor may use CUDA before ours has run.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_environment);
  return this_process;
}

Mode current_mode() {
  const Process& settings = process();
  if (mode_is_unknown.load(std::memory_order_relaxed)) report_unknown_mode();
  return settings.tally != nullptr ? settings.tally->mode_or(settings.mode) : settings.mode;
}

Sheet* own_sheet() {
  static constinit thread_local Sheet* sheet = nullptr;
  if (Tally* tally = sheet == nullptr ? process().tally : nullptr) {
    static constinit std::atomic<bool> counted{false};
    if (!counted.exchange(true)) ++tally->cuda_processes;
    sheet = &tally->sheets[tally->sheets_taken++ % tally->sheets.size()];
  }
  return sheet;
}

void count(Counter counter, std::int64_t amount) {
  if (Sheet* sheet = own_sheet()) {
    sheet->counters[static_cast<std::size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
  }
}

}  // namespace hostpace::preload
