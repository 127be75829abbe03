// A CUDA program to wrap: subject [PLUG-IN] ROUTE STREAMS SCENE...
// Without CUDA: subject --find SYMBOL, --weak reference, --stack BYTES, --forks COUNT, --handler-forks COUNT,
// or --count-signals NUMBER [leaving].
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "tests/wrap/subject/small_stack.hpp"

extern "C" int play(int count, char** words);

[[gnu::weak]] void weak_wait() asm("cuStreamSynchronize");

namespace {

/// Each child looks a function up, as another thread keeps doing. Returns whether one failed.
int fork_during_lookups(int count) {
  void* libc = dlopen("libc.so.6", RTLD_LAZY);
  const std::jthread looker{[&](const std::stop_token& stop) {
    while (!stop.stop_requested() && dlsym(libc, "puts") != nullptr) {
    }
  }};
  int status = 0;
  for (; count > 0 && status == 0; --count) {
    usleep(100);
    if (fork() == 0) {
      alarm(10);
      _exit(dlsym(libc, "puts") == nullptr);
    }
    wait(&status);
  }
  return status != 0;
}

int fork_in_handler_during_lookups(int count) {
  static volatile std::sig_atomic_t forks = 0;
  void* libc = dlopen("libc.so.6", RTLD_LAZY);
  std::signal(SIGALRM, [](int) {
    if (fork() == 0) _exit(0);
    wait(nullptr);
    forks = forks + 1;
  });
  ualarm(2000, 2000);
  while (forks < count) {
    if (dlsym(libc, "puts") == nullptr) return 1;
  }
  return 0;
}

/// Until the signal after it comes, whose value it prints.
int count_signals(int signal, bool leaves_group) {
  if (leaves_group) setpgid(0, 0);
  sigset_t both;
  sigemptyset(&both);
  sigaddset(&both, signal);
  sigaddset(&both, signal + 1);
  sigprocmask(SIG_BLOCK, &both, nullptr);
  pthread_setname_np(pthread_self(), "counting");
  int count = 0;
  siginfo_t info{};
  while (sigwaitinfo(&both, &info) == signal) ++count;
  return std::printf("%d signals, then %d\n", count, info.si_value.sival_int) < 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view first = argc > 2 ? argv[1] : "";
  if (first == "--find") {
    const bool found = dlsym(RTLD_DEFAULT, argv[2]) != nullptr;
    std::printf("%s, %s\n", found ? "found" : "absent", dlerror() != nullptr ? "an error" : "no error");
    return 0;
  }
  if (first == "--weak") return std::puts(weak_wait != nullptr ? "found" : "absent") < 0;
  if (first == "--count-signals") return count_signals(std::atoi(argv[2]), argc > 3);
  if (first == "--handler-forks") return fork_in_handler_during_lookups(std::atoi(argv[2]));
  if (first == "--forks") return fork_during_lookups(std::atoi(argv[2]));
  if (first == "--stack") return !subject::on_small_stack(std::strtoul(argv[2], nullptr, 10), [] {}, [] {});
  if (!first.ends_with(".so")) return play(argc - 1, argv + 1);
  return reinterpret_cast<decltype(&play)>(dlsym(dlopen(argv[1], RTLD_LAZY), "play"))(argc - 2, argv + 2);
}
