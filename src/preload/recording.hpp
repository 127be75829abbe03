// Writing a program's calls into the record that an observer reads. With no observer, each costs two loads and
// branches.
#pragma once

#include <cuda.h>

#include "preload/copies.hpp"
#include "preload/record.hpp"
#include "preload/work_timing.hpp"

namespace hostpace::preload {

/// Call once, as the library loads.
void find_record();
/// Null unless this process was started by an observer.
extern constinit RecordHead* record_head;

std::int64_t record_clock();
std::uint32_t signature_of(std::uint64_t value);
/// The process must have made a recorded call.
void append(const Event& event);
ProcessRecord& own_record();
/// Only a thread's first call asks the kernel.
pid_t own_thread_id();

/// Lives across one of the program's calls.
class Recorded {
 public:
  /// An exchange, with its bytes, or a wait.
  explicit Recorded(Deed deed, CUstream stream = nullptr, std::size_t bytes = 0) {
    if (is_wanted() && begin(deed, nullptr, stream, bytes) && deed != Deed::wait) time_work(event_);
  }
  /// A launch of a kernel or a graph, from the code at `caller`.
  Recorded(Deed deed, const void* work, CUstream stream, const void* caller) {
    if (is_wanted()) {
      if (begin(deed, work, stream, 0)) time_work(event_, caller);
    } else if (open_timers.load(std::memory_order_relaxed) != 0) {
      clear_up();
    }
  }
  /// Only a copy between the host and a card is recorded. It is held to the rate of an imitated link.
  Recorded(const Copy& copy, CUstream stream, bool holds_host) {
    if (is_wanted()) begin(copy, stream, holds_host);
  }
  Recorded(const Recorded&) = delete;
  Recorded& operator=(const Recorded&) = delete;
  ~Recorded() {
    if (bracket_ != nullptr) close_bracket(*bracket_, stream_);
    if (event_.start != 0) end();
  }

  static bool is_wanted() {
    return record_head != nullptr && record_head->observe_until.load(std::memory_order_relaxed) != 0;
  }

 private:
  bool begin(Deed deed, const void* work, CUstream stream, std::size_t bytes);
  void begin(const Copy& copy, CUstream stream, bool holds_host);
  void time_work(const Event& work, const void* caller = nullptr);
  void end();
  /// After an observer that died while work was being timed.
  static void clear_up();

  Event event_;
  CUstream stream_ = nullptr;
  Bracket* bracket_ = nullptr;
  std::int64_t held_for_ = 0;
};

/// After a query of a stream or an event. A run of them that ends in success is recorded as one wait.
void record_poll(CUresult answer);

/// The size of an all-reduce.
std::size_t nccl_bytes(std::size_t count, int type);
/// That of one which moves as much as an all-gather or a reduce-scatter of parts of this size does.
std::size_t nccl_part_bytes(std::size_t count, int type, void* communicator);

}  // namespace hostpace::preload
