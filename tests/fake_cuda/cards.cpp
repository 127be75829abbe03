#include "tests/fake_cuda/cards.hpp"

#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

namespace fake {
namespace {

class Writer {
 public:
  Writer() {
    std::thread{[this] { run(); }}.detach();
  }

  void add(Clock::time_point due, std::uint32_t* word, std::uint32_t value) {
    const std::scoped_lock lock{mutex_};
    writes_.emplace(due, std::pair{word, value});
    changed_.notify_one();
  }

 private:
  void run() {
    std::unique_lock lock{mutex_};
    for (;;) {
      changed_.wait(lock, [&] { return !writes_.empty(); });
      const auto [due, write] = *writes_.begin();
      if (Clock::now() < due) {
        changed_.wait_until(lock, due);
        continue;
      }
      std::atomic_ref{*write.first}.store(write.second, std::memory_order_release);
      writes_.erase(writes_.begin());
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Clock::time_point, std::pair<std::uint32_t*, std::uint32_t>> writes_;
};

}  // namespace

thread_local CUcontext current = nullptr;

// Like a driver's, this state is never destroyed: programs make calls while they exit.
std::vector<CUcontext>& cards() {
  static auto* const all = [] {
    auto* made = new std::vector<CUcontext>;
    std::istringstream list{is_set("FAKE_CUDA_DEVICES") ? std::getenv("FAKE_CUDA_DEVICES") : "0000:01:00.0"};
    for (std::string bus_id; std::getline(list, bus_id, ',');) {
      auto* card = new CUctx_st{.ordinal = static_cast<int>(made->size()), .bus_id = bus_id, .id = made->size() + 1};
      card->legacy_stream = new CUstream_st{card};
      made->push_back(card);
    }
    return made;
  }();
  return *all;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

void log(const char* event, CUcontext card, long detail) {
  const char* file = std::getenv("FAKE_CUDA_LOG");
  if (file != nullptr) std::ofstream{file, std::ios::app} << event << ' ' << card->bus_id << ' ' << detail << '\n';
}

CUstream resolve(CUstream stream) {
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  if (!is_default) return stream;
  if (current == nullptr) return nullptr;
  static const bool per_thread = is_set("FAKE_CUDA_PER_THREAD");
  if (!per_thread || stream != CU_STREAM_PER_THREAD) return current->legacy_stream;
  static thread_local CUstream_st own{current};
  return &own;
}

void enqueue(CUstream stream, Clock::duration work) {
  static const bool serial = is_set("FAKE_CUDA_SERIAL");
  CUctx_st& card = *stream->context;
  const std::scoped_lock lock{card.mutex};
  stream->idle_at = std::max(Clock::now(), (serial ? card.idle_at : stream->idle_at).load()) + work;
  card.idle_at = std::max(card.idle_at.load(), stream->idle_at.load());
}

void write_at(Clock::time_point due, std::uint32_t* word, std::uint32_t value) {
  static auto* const writer = new Writer;
  writer->add(due, word, value);
}

CUresult query(CUcontext card, Clock::time_point due) {
  if (Clock::now() < due) return CUDA_ERROR_NOT_READY;
  return card->faulted ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

CUresult wait(CUcontext card, Clock::time_point due, unsigned flags) {
  if (static const char* const file = std::getenv("FAKE_CUDA_WAIT_LOG"); file != nullptr) {
    const char* how = flags == CU_CTX_SCHED_BLOCKING_SYNC ? "block\n"
                      : flags == CU_CTX_SCHED_YIELD       ? "yield\n"
                                                          : "spin\n";
    std::ofstream{file, std::ios::app} << (Clock::now() < due ? how : "finished\n");
  }
  if (flags == CU_CTX_SCHED_BLOCKING_SYNC) std::this_thread::sleep_until(due);
  while (Clock::now() < due) {
    if (flags == CU_CTX_SCHED_YIELD) std::this_thread::yield();
  }
  return query(card, due);
}

}  // namespace fake
