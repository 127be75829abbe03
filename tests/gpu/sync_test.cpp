// The wait library on a real card.
#include <future>
#include <hostpace/sync.hpp>
#include <random>
#include <thread>

#include "results/result_file.hpp"
#include "tests/gpu/kernels.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

using namespace hostpace;
using namespace hostpace::test;

namespace {

bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

/// A stream, and words that its kernels write: straight into host memory, or through a copy.
struct Workload {
  cudaStream_t stream = nullptr;
  unsigned* on_host = nullptr;
  unsigned* on_card = nullptr;
  unsigned value = 0;

  Workload() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaHostAlloc(reinterpret_cast<void**>(&on_host), filled_words * sizeof(unsigned), cudaHostAllocMapped);
    cudaMalloc(reinterpret_cast<void**>(&on_card), filled_words * sizeof(unsigned));
  }
  Workload(const Workload&) = delete;
  ~Workload() {
    cudaFree(on_card);
    cudaFreeHost(on_host);
    cudaStreamDestroy(stream);
  }

  void start(Duration length, cudaStream_t on, bool by_copy = false) {
    fill_after(on, length, by_copy ? on_card : on_host, ++value);
    if (by_copy) cudaMemcpyAsync(on_host, on_card, filled_words * sizeof(unsigned), cudaMemcpyDeviceToHost, on);
  }
  [[nodiscard]] bool visible() const { return std::count(on_host, on_host + filled_words, value) == filled_words; }
};

}  // namespace

TEST_CASE("a million waits from eight threads each find their results") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  std::vector<std::future<int>> threads;
  threads.reserve(8);
  for (unsigned seed = 0; seed < 8; ++seed) {
    threads.push_back(std::async(std::launch::async, [seed] {
      std::mt19937 random{seed};
      Workload work;
      int wrong = 0;
      for (int step = 0; step < 125'000; ++step) {
        // Mostly short, with spells that are long enough to sleep through.
        work.start((step / 500 % 8 == 0 ? 80us : 0us) + random() % 8000 * 1ns, work.stream, random() % 8 == 0);
        wrong += stream_synchronize(work.stream) == cudaSuccess && work.visible() ? 0 : 1;
      }
      return wrong;
    }));
  }
  for (auto& thread : threads) CHECK(thread.get() == 0);
}

TEST_CASE("default streams, events and the whole device are awaited") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  Workload quick;
  Workload slow;
  cudaEvent_t event = nullptr;
  REQUIRE(cudaEventCreate(&event) == cudaSuccess);
  for (int step = 0; step < 20; ++step) {
    for (cudaStream_t stream : {cudaStream_t{}, cudaStreamPerThread}) {
      quick.start(300us, stream);
      CHECK((stream_synchronize(stream) == cudaSuccess && quick.visible()));
    }
    slow.start(3ms, slow.stream);
    quick.start(300us, quick.stream);
    cudaEventRecord(event, quick.stream);
    CHECK((event_synchronize(event) == cudaSuccess && quick.visible()));
    CHECK((device_synchronize() == cudaSuccess && slow.visible()));
  }
  CHECK(cudaGetLastError() == cudaSuccess);
  cudaEventDestroy(event);
}

TEST_CASE("work that another thread queues, or records the event behind, is not awaited") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  const bool by_event = GENERATE(false, true);
  Workload work;
  cudaEvent_t event = nullptr;
  REQUIRE(cudaEventCreate(&event) == cudaSuccess);
  work.start(150ms, work.stream);
  cudaEventRecord(event, work.stream);
  auto other = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(50ms);
    fill_after(work.stream, 300ms, work.on_card, 0);
    cudaEventRecord(event, work.stream);
  });
  CHECK((by_event ? event_synchronize(event) : stream_synchronize(work.stream)) == cudaSuccess);
  other.get();
  CHECK(work.visible());
  CHECK(cudaStreamQuery(work.stream) == cudaErrorNotReady);
  CHECK(device_synchronize() == cudaSuccess);
  cudaEventDestroy(event);
}

TEST_CASE("afterwards the stream is idle, and the runtime reports the flags that the program set") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  const unsigned asked = GENERATE(cudaDeviceScheduleBlockingSync, cudaDeviceScheduleYield, cudaDeviceScheduleAuto);
  REQUIRE(cudaSetDeviceFlags(asked) == cudaSuccess);
  Workload work;
  int busy = 0;
  for (int step = 0; step < 1000; ++step) {
    work.start(100us, work.stream);
    busy += stream_synchronize(work.stream) == cudaSuccess && cudaStreamQuery(work.stream) == cudaSuccess ? 0 : 1;
  }
  CHECK(busy == 0);
  unsigned flags = 0;
  CHECK(cudaGetDeviceFlags(&flags) == cudaSuccess);
  CHECK((flags & cudaDeviceScheduleMask) == asked);
}

TEST_CASE("it works again after a device reset") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  for (int life = 0; life < 2; ++life) {
    REQUIRE(cudaDeviceReset() == cudaSuccess);
    Workload work;
    work.start(1ms, work.stream);
    CHECK(hostpace_await_stream(work.stream, nullptr) != 0);
    CHECK(work.visible());
  }
}

TEST_CASE("during a capture it does what CUDA's call does") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  const bool same_stream = GENERATE(true, false);
  const bool same_thread = GENERATE(true, false);
  const cudaStreamCaptureMode mode =
      GENERATE(cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed);
  const auto outcome = [&](cudaError_t (*synchronize)(cudaStream_t)) {
    Workload captured;
    Workload other;
    other.start(2ms, other.stream);
    cudaStreamBeginCapture(captured.stream, mode);
    captured.start(1us, captured.stream);
    const auto wait = [&] { return synchronize(same_stream ? captured.stream : other.stream); };
    const cudaError_t waited = std::async(same_thread ? std::launch::deferred : std::launch::async, wait).get();
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(captured.stream, &graph);
    std::size_t nodes = 0;
    if (graph != nullptr && cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    return std::array<std::size_t, 3>{waited, ended, nodes};
  };
  CAPTURE(same_stream, same_thread, mode);
  CHECK(outcome([](cudaStream_t stream) { return stream_synchronize(stream); }) == outcome(cudaStreamSynchronize));
}

TEST_CASE("hostpace run counts the time that kernels really ran") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  const Outcome outcome = run_hostpace(
      "run --backend cuda --gpus 1 --kernel 5us,300us --graphs off,on --depth 2 --wait blocking-event,adaptive --time "
      "20ms --repeats 1 --json -");
  REQUIRE(outcome.status == 0);
  for (const CellResult& cell : parse_result(outcome.out, "").cells) {
    const double busy_us = 1e6 * cell[Metric::gpu_busy].value / cell[Metric::steps_per_s].value;
    CHECK(busy_us == Approx(2 * Microseconds{cell.config.kernel}.count()).margin(2.5));
    CHECK(cell.source == Source::measured);
  }
}

// Last, as a fault ends the process's use of the card.
TEST_CASE("the error of a kernel that faults is returned") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  Workload work;
  for (int step = 0; step <= 20; ++step) {
    step < 20 ? work.start(1ms, work.stream) : fault_after(work.stream, 1ms);
    CHECK(stream_synchronize(work.stream) == (step < 20 ? cudaSuccess : cudaErrorLaunchFailure));
  }
  CHECK(device_synchronize() == cudaErrorLaunchFailure);
}
