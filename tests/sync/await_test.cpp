// The wait library's CUDA side, against the fake driver.
#include <hostpace/driver.h>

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

// Long enough that even a busy machine gets to the wait before the work is over.
constexpr auto long_work = 200ms;

}  // namespace

TEST_CASE("a stream is awaited by a mark, or by queries where marks are unsupported") {
  const bool supported = GENERATE(true, false);
  if (!supported) setenv("FAKE_CUDA_NO_MARKS", "1", 1);
  CUcontext card = use_card(0);
  const long marks = card->marks;
  Busy stream{card, long_work};
  CHECK(hostpace_await_stream(&stream, nullptr) != 0);
  CHECK(stream.idle());
  CHECK(card->marks - marks == (supported ? 1 : 0));
  unsetenv("FAKE_CUDA_NO_MARKS");
}

TEST_CASE("a fault leaves the mark unwritten, and the wait returns for CUDA to report it") {
  CUcontext card = use_card(0);
  Busy stream{card, 20ms};
  card->faulted = true;
  CHECK(hostpace_await_stream(&stream, nullptr) == 0);
  cuDevicePrimaryCtxReset(0);
}

TEST_CASE("no mark goes into a capture, another device's stream, or memory that a reset unmapped") {
  CUcontext other = use_card(1);
  CUcontext card = use_card(0);
  const long marks = card->marks + other->marks;
  CUgraph_st graph;
  Busy captured{card, 1ms};
  captured.capture = &graph;
  CHECK(hostpace_await_stream(&captured, nullptr) == 0);
  Busy foreign{other, long_work};
  CHECK(hostpace_await_stream(&foreign, nullptr) != 0);
  CHECK(foreign.idle());
  CHECK(card->marks + other->marks == marks);

  for (int life = 0; life < 2; ++life) {
    Busy stream{card, long_work};
    CHECK(hostpace_await_stream(&stream, nullptr) != 0);
    CHECK_FALSE(card->faulted);
    cuDevicePrimaryCtxReset(0);
  }
  CHECK(card->marks + other->marks == marks + 2);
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
  cuDevicePrimaryCtxReset(ordinal);
}

TEST_CASE("without a context everything is left to CUDA's own call") {
  fake::current = nullptr;
  CHECK(hostpace_await_stream(nullptr, nullptr) == 0);
  CHECK(hostpace_await_context(nullptr, nullptr) == 0);
}

TEST_CASE("more threads than there are marks, on two devices, never return early") {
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
