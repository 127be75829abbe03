// The wait library's CUDA side, against the fake driver.
#include <hostpace/driver.h>
#include <sys/resource.h>

#include <future>
#include <thread>

#include "tests/fake_cuda/cards.hpp"
#include "tests/support/check.hpp"

using namespace std::chrono_literals;

namespace {

CUcontext use_card(int ordinal) {
  setenv("FAKE_CUDA_DEVICES", "0000:01:00.0,0000:02:00.0", 0);
  return fake::current = fake::cards().at(ordinal);
}

/// A stream that is busy for so long.
struct Busy : CUstream_st {
  Busy(CUcontext card, fake::Clock::duration work) : CUstream_st{card} { fake::enqueue(this, work); }
  [[nodiscard]] bool idle() const { return fake::Clock::now() >= idle_at.load(); }
};

long sleeps() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

// Long enough that even a busy machine gets to the wait before the work is over.
constexpr auto long_work = 200ms;

}  // namespace

TEST_CASE("a stream's wait sleeps inside the driver, and leaves the context's flag alone") {
  CUcontext card = use_card(0);
  const unsigned flag = GENERATE(CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD);
  card->flags = flag;
  Busy stream{card, long_work};
  const long before = sleeps();
  CHECK(hostpace_await_stream(&stream, nullptr) != 0);
  CHECK(stream.idle());
  CHECK(sleeps() > before + 2);
  CHECK(card->flags.exchange(0) == flag);
}

TEST_CASE("the program's other waits stay CUDA's") {
  CUcontext card = use_card(0);
  card->flags = GENERATE(CU_CTX_SCHED_AUTO, CU_CTX_SCHED_YIELD);
  Busy first{card, 5ms};
  CHECK(hostpace_await_stream(&first, nullptr) != 0);
  Busy second{card, 50ms};
  const long before = sleeps();
  CHECK(cuStreamSynchronize(&second) == CUDA_SUCCESS);
  CHECK(sleeps() == before);
  card->flags = 0;
}

TEST_CASE("a fault, and a stream that is being captured, are left for CUDA to report") {
  CUcontext card = use_card(0);
  Busy stream{card, 20ms};
  card->faulted = true;
  CHECK(hostpace_await_stream(&stream, nullptr) == 0);
  cuDevicePrimaryCtxReset(0);
  CUgraph_st graph;
  stream.capture = &graph;
  CHECK(hostpace_await_stream(&stream, nullptr) == 0);
}

TEST_CASE("another card's context is awaited, and the current one stays") {
  const Busy stream{use_card(1), 20ms};
  CUcontext card = use_card(0);
  CHECK(hostpace_await_context(stream.context, nullptr) != 0);
  CHECK(stream.idle());
  CHECK(fake::current == card);
}

TEST_CASE("an event is awaited where it was recorded, and a context to the end of its last stream") {
  CUcontext card = use_card(0);
  Busy quick{card, 5ms};
  CUevent_st event{card, 0};
  cuEventRecord(&event, &quick);
  const Busy slow{card, 30ms};
  CHECK(hostpace_await_event(&event, nullptr) != 0);
  CHECK(quick.idle());
  CHECK(hostpace_await_context(nullptr, nullptr) != 0);
  CHECK(slow.idle());
}

TEST_CASE("a stream's wait does not wait for work that is queued after it began") {
  const int ordinal = GENERATE(0, 1);
  Busy stream{use_card(ordinal), long_work};
  CUcontext card = use_card(0);
  std::jthread feeder{[&] {
    std::this_thread::sleep_for(long_work / 2);
    fake::enqueue(&stream, 100s);
  }};
  CHECK(hostpace_await_stream(&stream, nullptr) != 0);
  feeder.join();
  CHECK_FALSE(stream.idle());
  CHECK(fake::current == card);
  stream.context->idle_at = fake::Clock::now();
}

TEST_CASE("a wait goes on though the driver shuts down meanwhile, and a later one is left for CUDA to refuse") {
  Busy stream{use_card(0), 2 * long_work};
  std::jthread exiting{[] {
    std::this_thread::sleep_for(long_work);
    fake::shut_down = true;
  }};
  CHECK(hostpace_await_stream(&stream, nullptr) != 0);
  CHECK(stream.idle());
  exiting.join();
  CHECK(hostpace_await_stream(&stream, nullptr) == 0);
  fake::shut_down = false;
}

TEST_CASE("the fake driver shows a mark before its stream has finished") {
  Busy stream{use_card(0), 1ms};
  fake::Clock::time_point seen;
  const auto note = [](void* time) { *static_cast<fake::Clock::time_point*>(time) = fake::Clock::now(); };
  CHECK(cuLaunchHostFunc(&stream, note, &seen) == CUDA_SUCCESS);
  const fake::Clock::time_point end = fake::end_of(&stream);
  CHECK(seen < end);
  cuuint32_t word = 0;
  CHECK(cuStreamWriteValue32(&stream, reinterpret_cast<CUdeviceptr>(&word), 7, 0) == CUDA_SUCCESS);
  CHECK(word == 7);
  CHECK(end < fake::end_of(&stream));
}

TEST_CASE("a query right after a wait finds the stream finished") {
  CUcontext card = use_card(0);
  int not_ready = 0;
  for (int step = 0; step < 100; ++step) {
    Busy stream{card, 100us};
    const bool finished = hostpace_await_stream(&stream, nullptr) != 0 && cuStreamQuery(&stream) == CUDA_SUCCESS;
    not_ready += finished ? 0 : 1;
  }
  CHECK(not_ready == 0);
}

TEST_CASE("without a context everything is left to CUDA's own call") {
  fake::current = nullptr;
  CHECK(hostpace_await_stream(nullptr, nullptr) == 0);
  CHECK(hostpace_await_context(nullptr, nullptr) == 0);
}

TEST_CASE("140 threads on two devices, never return early") {
  use_card(0);
  std::vector<std::future<int>> threads;
  threads.reserve(140);
  for (int thread = 0; thread < 140; ++thread) {
    threads.push_back(std::async(std::launch::async, [thread] {
      CUcontext card = fake::current = fake::cards()[thread % 2];
      int early = 0;
      for (int step = 0; step < 8; ++step) {
        Busy stream{card, step == 0 ? long_work : 1ms * (thread % 7)};
        early += hostpace_await_stream(&stream, nullptr) != 0 && stream.idle() ? 0 : 1;
      }
      return early;
    }));
  }
  for (auto& thread : threads) CHECK(thread.get() == 0);
}
