// Scenes in which one thread waits while another acts. With CUDA's own wait, each gives 0.
#include <sys/resource.h>

#include <future>

#include "tests/wrap/subject/stage.hpp"

namespace subject {
namespace {

using namespace std::chrono_literals;

// The other thread acts well inside the wait, even on a busy machine.
constexpr std::uint64_t awaited_ns = 240'000'000;
constexpr auto other_delay = 80ms;
constexpr std::uint64_t later_ns = 400'000'000;

constexpr Function stream_query{"cuStreamQuery"};
constexpr Function event_record{"cuEventRecord"};

/// Zero if it is.
int still_busy(const Stage& stage, CUstream stream) {
  return stage.cuda.call(stream_query, stream) == CUDA_ERROR_NOT_READY ? 0 : 1;
}

/// Returns the sum of the two results, and one more if the wait also covered what the other queued on `later`.
template <class Wait, class Act>
int meanwhile(const Stage& stage, Wait wait, Act act, CUstream later = nullptr) {
  std::atomic<bool> waiting{false};
  auto other = std::async(std::launch::async, [&]() -> int {
    must(stage.cuda.call({"cuCtxSetCurrent", 4000}, stage.context));
    waiting.wait(false);
    std::this_thread::sleep_for(other_delay);
    return act();
  });
  waiting = true;
  waiting.notify_one();
  const int waited = wait();
  const int acted = other.get() + (later != nullptr ? still_busy(stage, later) : 0);
  must(stage.cuda.call({"cuCtxSynchronize"}));
  return waited + acted;
}

CUstream busy_stream(const Stage& stage, unsigned flags = CU_STREAM_NON_BLOCKING) {
  CUstream stream = stage.new_stream(flags);
  stage.launch(awaited_ns, stream);
  return stream;
}

int download_before_write(const Stage& stage) {
  const auto write = [&](unsigned value, CUstream stream) {
    return stage.cuda.call({"cuMemsetD32Async", 3020}, stage.device, value, std::size_t{1}, stream);
  };
  CUstream stream = busy_stream(stage);
  must(write(0, stream));
  int value = -1;
  return meanwhile(
      stage, [&] { return must(stage.cuda.call(async_download, &value, stage.device, word, stream)), value; },
      [&] { return write(7, stream); });
}

template <class Wait>
int wait_before_later_work(const Stage& stage, Wait wait) {
  CUstream stream = busy_stream(stage);
  return meanwhile(stage, [&] { return wait(stream); }, [&] { return stage.launch(later_ns, stream), 0; }, stream);
}

int wait_before_new_record(const Stage& stage) {
  CUevent event = nullptr;
  must(stage.cuda.call({"cuEventCreate"}, &event, 0));
  CUstream stream = busy_stream(stage);
  must(stage.cuda.call(event_record, event, stream));
  return meanwhile(
      stage, [&] { return stage.cuda.call({"cuEventSynchronize"}, event); },
      [&] { return stage.launch(later_ns, stream), stage.cuda.call(event_record, event, stream); }, stream);
}

int wait_before_capture(const Stage& stage) {
  CUstream stream = busy_stream(stage);
  CUstream captured = stage.new_stream();
  return meanwhile(
      stage, [&] { return stage.cuda.call(stream_sync, stream); },
      [&] {
        must(stage.cuda.call({"cuStreamBeginCapture", 10010, "_v2"}, captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
        stage.launch(short_ns, captured);
        std::this_thread::sleep_for(std::chrono::nanoseconds{awaited_ns});
        CUgraph graph = nullptr;
        return stage.cuda.call({"cuStreamEndCapture", 10000}, captured, &graph);
      });
}

/// Were the wait a barrier, the second kernel could not run before the first had ended, however much that needed it.
int wait_on_legacy_stream(const Stage& stage) {
  CUstream second = stage.new_stream(CU_STREAM_DEFAULT);
  CUstream first = stage.new_stream(CU_STREAM_DEFAULT);
  stage.launch(later_ns, first);
  return meanwhile(
      stage, [&] { return stage.cuda.call(stream_sync, CU_STREAM_LEGACY); },
      [&] {
        return stage.launch(short_ns, second), must(stage.cuda.call(stream_sync, second)), still_busy(stage, first);
      });
}

int query_after_waits(const Stage& stage) {
  CUstream stream = stage.new_stream();
  int busy = 0;
  for (int step = 0; step < 100; ++step) {
    stage.launch(short_ns / 20, stream);
    busy += stage.cuda.call(stream_sync, stream) + stage.cuda.call(stream_query, stream);
  }
  return busy;
}

/// The waiting thread hands its result to `then`, if the process lasts that long.
template <class Then>
[[noreturn]] void exit_during_wait(const Stage& stage, Then then) {
  std::atomic<bool> waiting{false};
  std::thread{[&] {
    must(stage.cuda.call({"cuCtxSetCurrent", 4000}, stage.context));
    CUstream stream = busy_stream(stage);
    waiting = true;
    waiting.notify_one();
    then(stage.cuda.call(stream_sync, stream));
  }}.detach();
  waiting.wait(false);
  std::this_thread::sleep_for(other_delay);
  std::exit(0);
}

/// An error in the waiting thread would end the process with another status.
[[noreturn]] int exit_at_once(const Stage& stage) {
  exit_during_wait(stage, [](CUresult result) {
    if (result != CUDA_SUCCESS) _exit(EXIT_FAILURE);
  });
}

/// It is older than the driver's exit handler, and so is destroyed after that has run.
struct LastAct {
  ~LastAct() {
    if (act) act();
  }
  std::function<void()> act;
} last_act;

/// The process outlasts the wait. Prints the result of that, and of a wait begun after the driver's exit handler.
[[noreturn]] int exit_slowly(const Stage& stage) {
  const auto synchronize = reinterpret_cast<CUresult (*)(CUstream)>(stage.cuda.find(stream_sync));
  std::promise<CUresult> waited;
  last_act.act = [&] { std::printf("earlier %d, later %d\n", waited.get_future().get(), synchronize(nullptr)); };
  exit_during_wait(stage, [&](CUresult result) { waited.set_value(result); });
}

/// One if the action sleeps, and keeps the CPU for under half of its time.
template <class Action>
int rests(Action action) {
  const auto usage = [] {
    rusage found{};
    getrusage(RUSAGE_THREAD, &found);
    const auto seconds = [](timeval time) { return std::chrono::seconds{time.tv_sec} + 1us * time.tv_usec; };
    return std::tuple{std::chrono::steady_clock::now(), seconds(found.ru_utime) + seconds(found.ru_stime),
                      found.ru_nvcsw};
  };
  const auto [start, cpu_before, sleeps_before] = usage();
  action();
  const auto [end, cpu, sleeps] = usage();
  std::fprintf(stderr, "%ld sleeps, and %ld of %ld ms on the CPU\n", sleeps - sleeps_before, (cpu - cpu_before) / 1ms,
               (end - start) / 1ms);
  return sleeps > sleeps_before && (cpu - cpu_before) * 2 < end - start ? 1 : 0;
}

int rests_in_free(const Stage& stage) {
  CUdeviceptr memory = 0;
  must(stage.cuda.call({"cuMemAlloc", 3020, "_v2"}, &memory, buffer_bytes));
  busy_stream(stage);
  return rests([&] { must(stage.cuda.call({"cuMemFree", 3020, "_v2"}, memory)); });
}

int rests_in_full_queue(const Stage& stage) {
  CUstream stream = stage.new_stream();
  const int rested = rests([&] {
    for (int launch = 0; launch < 2000; ++launch) stage.launch(short_ns / 8, stream);
  });
  must(stage.cuda.call(stream_sync, stream));
  return rested;
}

/// The thread that rests never sees room in the queue.
int rests_in_queue_of_another(const Stage& stage) {
  CUstream stream = stage.new_stream();
  const auto fill = [&] {
    for (int launch = 0; launch < 1000; ++launch) stage.launch(short_ns / 8, stream);
  };
  const auto go_on = [&] {
    must(stage.cuda.call({"cuCtxSetCurrent", 4000}, stage.context));
    fill();
    return rests(fill);
  };
  fill();
  const int rested = std::async(std::launch::async, go_on).get();
  must(stage.cuda.call(stream_sync, stream));
  return rested;
}

int rests_in_own_yields() {
  return rests([] {
    for (const auto end = std::chrono::steady_clock::now() + 30ms; std::chrono::steady_clock::now() < end;)
      sched_yield();
  });
}

}  // namespace

Scenes meaning_scenes_on(Stage& stage) {
  const Route& cuda = stage.cuda;
  const auto synchronize = [&](CUstream stream) { return cuda.call(stream_sync, stream); };
  const auto read_item = [&](CUstream stream) {
    return cuda.call(async_download, stage.pageable.data(), stage.device, word, stream);
  };
  const auto synchronize_all = [&](CUstream /*stream*/) { return cuda.call({"cuCtxSynchronize"}); };
  return {
      {"later-write", [&] { return download_before_write(stage); }},
      {"later-work", [&, synchronize] { return wait_before_later_work(stage, synchronize); }},
      {"later-work-copy", [&, read_item] { return wait_before_later_work(stage, read_item); }},
      {"later-work-context", [&, synchronize_all] { return wait_before_later_work(stage, synchronize_all); }},
      {"later-record", [&] { return wait_before_new_record(stage); }},
      {"later-capture", [&] { return wait_before_capture(stage); }},
      {"no-barrier", [&] { return wait_on_legacy_stream(stage); }},
      {"query-after", [&] { return query_after_waits(stage); }},
      {"exit", [&] { return exit_at_once(stage); }},
      {"slow-exit", [&] { return exit_slowly(stage); }},
      {"rests-in-wait", [&, synchronize] { return rests([&] { must(synchronize(busy_stream(stage))); }); }},
      {"rests-in-free", [&] { return rests_in_free(stage); }},
      {"rests-in-copy",
       [&] {
         stage.launch(awaited_ns, cuda.default_stream());
         return rests([&] { must(cuda.call(download, stage.pinned, stage.device, buffer_bytes)); });
       }},
      {"rests-in-queue", [&] { return rests_in_full_queue(stage); }},
      {"rests-in-queue-of-another", [&] { return rests_in_queue_of_another(stage); }},
      {"rests-in-own-yields", rests_in_own_yields},
      {"for-ever",
       [&, synchronize]() -> int {
         for (;; must(synchronize(nullptr))) stage.launch(short_ns, nullptr);
       }},
  };
}

}  // namespace subject
