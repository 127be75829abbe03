// Scenes for a fake or a real driver. Each prints what a program could observe, which wrapping must not change.
#include <sched.h>

#include <csignal>

#include "tests/wrap/subject/small_stack.hpp"
#include "tests/wrap/subject/stage.hpp"

namespace subject {
namespace {

int allowed_cpu_count() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

/// Waits for an idle stream again and again. A busy signal handler holds the thread up, as losing the core would.
int wait_while_held_up(const Stage& stage) {
  using Clock = std::chrono::steady_clock;
  static std::atomic<int> delays{0};
  std::signal(SIGALRM, [](int) {
    for (const auto end = Clock::now() + std::chrono::microseconds{300}; Clock::now() < end;) {
    }
    ++delays;
  });
  const auto synchronize = reinterpret_cast<CUresult (*)(CUstream)>(stage.cuda.find(stream_sync));
  int failures = 0;
  while (delays < 100) {
    const int before = delays;
    for (int wait = 0; wait < 200; ++wait) failures += synchronize(nullptr);
    ualarm(200, 0);
    while (delays == before) failures += synchronize(nullptr);
  }
  return failures;
}

/// The process's first wait is made in a thread that has used half of the least stack that libc allows.
int wait_on_small_stack(const Stage& stage) {
  constexpr std::size_t used = 7500;
  const auto synchronize = reinterpret_cast<CUresult (*)(CUstream)>(stage.cuda.find(stream_sync));
  CUstream stream = stage.new_stream();
  CUresult result = CUDA_ERROR_UNKNOWN;
  stage.launch(10 * short_ns, stream);
  const auto enter = [&] { must(stage.cuda.call({"cuCtxSetCurrent", 4000}, stage.context)); };
  return on_small_stack(used, enter, [&] { result = synchronize(stream); }) ? result : -1;
}

/// Each follows a kernel, and is followed by a look at whether that has finished.
Scenes calls_on(Stage& stage) {
  const Route& cuda = stage.cuda;
  void* pageable = stage.pageable.data();
  return {
      {"stream", [&] { return cuda.call(stream_sync, nullptr); }},
      {"event", [&] { return stage.wait_for_event(CU_EVENT_DEFAULT); }},
      {"blocking-event", [&] { return stage.wait_for_event(CU_EVENT_BLOCKING_SYNC); }},
      {"context", [&] { return cuda.call({"cuCtxSynchronize"}); }},
      {"context-v2", [&] { return cuda.call({"cuCtxSynchronize", 13000, "_v2"}, stage.context); }},
      {"download", [&] { return cuda.call(download, stage.pinned, stage.device, word); }},
      {"upload", [&, pageable] { return cuda.call(upload, stage.device, pageable, word); }},
      {"large-upload",
       [&, pageable] { return cuda.call(unified_async_copy, stage.device, pageable, buffer_bytes, nullptr); }},
      {"unified", [&, pageable] { return cuda.call(unified_copy, pageable, stage.device, word); }},
      {"row", [&] { return stage.download_row(); }},
      {"pageable", [&, pageable] { return cuda.call(async_download, pageable, stage.device, word, nullptr); }},
      {"unified-pageable",
       [&, pageable] { return cuda.call(unified_async_copy, pageable, stage.device, word, nullptr); }},
      {"quick-pinned", [&] { return cuda.call(async_download, stage.pinned, stage.device, word, nullptr); }},
      {"quick-upload", [&, pageable] { return cuda.call(unified_async_copy, stage.device, pageable, word, nullptr); }},
      {"quick-on-card", [&] { return cuda.call(unified_copy, stage.other, stage.device, word); }},
  };
}

Scenes other_scenes_on(Stage& stage) {
  const Route& cuda = stage.cuda;
  return {
      {"flags", [&] { return stage.schedule(); }},
      {"ask-yield", [&] { return cuda.call(set_primary_flags, 0, CU_CTX_SCHED_YIELD); }},
      {"ask-blocking", [&] { return cuda.call(set_primary_flags, 0, CU_CTX_SCHED_BLOCKING_SYNC); }},
      {"device-flags", [&] { return stage.device_schedule(); }},
      {"ask-spin", [&] { return cuda.call({"cuCtxSetFlags", 12010}, CU_CTX_SCHED_SPIN); }},
      {"capture", [&] { return stage.capture(false); }},
      {"spoil-capture", [&] { return stage.capture(true); }},
      {"threads", [&] { return stage.wait_in_threads(); }},
      {"other-card", [&] { return stage.wait_for_other_card(); }},
      {"fed-stream", [&] { return stage.wait_for_fed_stream(); }},
      {"held-up-waits", [&] { return wait_while_held_up(stage); }},
      {"small-stack", [&] { return wait_on_small_stack(stage); }},
      {"fork", [&] { return stage.fork_and_exit(); }},
      {"cpus", [] { return allowed_cpu_count(); }},
      {"second-card", [&] { return stage.open(1) == nullptr; }},
      {"future-abi", [&] { return cuda.call({"cuCtxSynchronize", 99000, "_v99"}, stage.context, 42); }},
      {"unknown-name", [&] { return cuda.find({"cuNothingOfTheKind"}) != nullptr; }},
  };
}

}  // namespace
}  // namespace subject

int play(int count, char** words) {
  using namespace subject;
  Stage stage{words[0], std::string{words[1]} == "per-thread"};
  const Scenes calls = calls_on(stage);
  Scenes others = other_scenes_on(stage);
  others.merge(meaning_scenes_on(stage));
  for (const std::string& name : std::vector<std::string>{words + 2, words + count}) {
    if (others.contains(name)) {
      std::printf("%s %d\n", name.c_str(), others.at(name)());
      continue;
    }
    stage.launch(name.starts_with("quick") ? long_ns : short_ns, stage.cuda.default_stream());
    const int result = calls.at(name)();
    const bool running = stage.cuda.call({"cuStreamQuery"}, stage.cuda.default_stream()) == CUDA_ERROR_NOT_READY;
    // An upload may return while its last part is still on the way.
    std::printf("%s %d%s\n", name.c_str(), result,
                running && name != "upload" && name != "large-upload" ? " running" : "");
  }
  std::fflush(stdout);
  _exit(0);
}
