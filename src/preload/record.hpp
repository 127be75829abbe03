// What each process of a job does, call by call, in memory that it shares with an observer. All zeros is empty.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hostpace::preload {

inline constexpr const char* record_variable = "HOSTPACE_RECORD";
/// The name of the memory file. Its number changes with the layout below.
inline constexpr const char* record_name = "hostpace-record-6";

/// Calls that the program made, and then what a trace or a pair of events saw the card do.
enum class Deed : std::uint8_t { launch, graph, upload, download, exchange, wait, kernel_ran, copy_ran, exchange_ran };

/// The queue has 1022 places (driver 580), and events and memsets take some.
inline constexpr int least_calls_to_fill_queue = 700;

/// How many launches in a row may be counted and not recorded.
inline constexpr std::uint32_t most_counted_launches = 30;

/// Stands for a launch that was only counted. No recorded call has an even signature.
inline constexpr std::uint32_t unnamed_launch = 2;

/// Times are nanoseconds of CLOCK_MONOTONIC.
struct Event {
  std::int64_t start = 0;
  std::int64_t length = 0;  ///< Zero for a launch that came too soon after a wait to find the queue full.
  /// The bytes of a copy or an exchange. For timed work, the time that one event took just before it.
  std::int64_t amount = 0;
  /// Equal for calls of the same kernel, graph or size of copy.
  std::uint32_t signature = 0;
  std::int32_t thread = 0;  ///< In a trace, the device.
  std::uint32_t stream = 0;
  Deed deed = Deed::launch;
  bool pageable : 1 = false;
  bool holds_host : 1 = false;  ///< A copy that returns only when its stream has finished.
  bool polled : 1 = false;      ///< A wait that was the program's own loop of queries.
  bool timed : 1 = false;       ///< What the card did, from an event before the work to one after it, and no trace.
  /// The CPU time of a wait, or of a copy that holds the host, where that was read. For timed work, its call's length.
  std::int64_t cpu = -1;

  [[nodiscard]] std::int64_t end() const { return start + length; }
  [[nodiscard]] bool is_work() const { return deed != Deed::wait; }
  [[nodiscard]] bool is_launch() const { return deed == Deed::launch || deed == Deed::graph; }
  [[nodiscard]] bool is_copy() const { return deed == Deed::upload || deed == Deed::download; }
  [[nodiscard]] bool is_call() const { return deed < Deed::kernel_ran; }
};

enum class Trace : std::uint32_t { none, running, done, no_library, own_profiler, failed };

inline constexpr std::size_t most_devices = 64;

struct ProcessRecord {
  struct alignas(64) Entry {
    std::atomic<std::uint64_t> stamp;  ///< One more than the event's number, once it is whole.
    Event event;
    std::uint32_t counted_launches;  ///< Those of the same thread, before this event, that have no entry.
  };
  /// A thread that has run a part of another's parallel region.
  struct alignas(64) PoolThread {
    std::atomic<pid_t> id;
    std::atomic<pid_t> caller;  ///< The thread that began the latest region.
    /// The sum of their ends less that of their starts, which is negative while it is in one.
    std::atomic<std::int64_t> in_regions;
  };
  static constexpr std::size_t most_pool_threads = 1024;
  /// About a second of the fastest launching.
  static constexpr std::size_t capacity = std::size_t{1} << 18;

  std::atomic<std::uint64_t> written;
  std::atomic<Trace> trace;
  /// Once the observer knows the call that marks a step, most other launches are only counted. Zero until then.
  std::atomic<std::uint32_t> anchor;
  /// How many in a row, by a thread that makes no such call. Its count may be a step late.
  std::atomic<std::uint32_t> most_counted_by_helper;
  /// The driver's thread that last held a copy to an imitated link's rate.
  std::atomic<pid_t> holding_thread;
  /// By device number: work that has been put between events, and is not yet in the ring.
  std::array<std::atomic<std::uint32_t>, most_devices> unread_brackets;
  std::atomic<bool> timing_failed;
  /// By device number; empty for one that the process has not used.
  std::array<std::array<char, 16>, most_devices> bus_ids;
  /// Set once the job is steady, until the process has begun to time its OpenMP pools.
  std::atomic<bool> pools_wanted;
  /// It may pass the number of places.
  std::atomic<std::uint32_t> pool_size;
  std::array<PoolThread, most_pool_threads> pool;
  std::array<Entry, capacity> ring;
};

/// What the observer asks for. Each wish lapses by itself, so an observer that dies leaves the job as it was.
struct RecordHead {
  static constexpr std::size_t most_processes = 64;

  /// Until when to record calls and to imitate a link.
  std::atomic<std::int64_t> observe_until;
  /// The link's time for a million bytes; zero for the real one.
  std::atomic<std::int64_t> link_ns_per_mb;
  /// The same for the card's own link; zero if that is unknown.
  std::atomic<std::int64_t> own_link_ns_per_mb;
  /// For how long each process is to trace its kernels, once.
  std::atomic<std::int64_t> trace_for;
  /// While it is set, every launch, copy and exchange is put between events.
  std::atomic<bool> times_work;
  /// A process then begins as if it had an anchor, which none of its calls matches.
  std::atomic<bool> counts_from_start;
  /// Set in trials, whose rates a reading of a thread's CPU clock would lower.
  std::atomic<bool> spares_cpu_clocks;
  /// Whose record each of those after this head is; zero for a free one.
  std::array<std::atomic<pid_t>, most_processes> owners;
};

/// A multiple of every page size, so that each part of the file can be mapped alone.
inline constexpr std::size_t record_unit = 64 << 10;
template <class Part>
inline constexpr std::size_t part_bytes = (sizeof(Part) + record_unit - 1) / record_unit * record_unit;

constexpr std::size_t record_offset(std::size_t place) {
  return part_bytes<RecordHead> + place * part_bytes<ProcessRecord>;
}
inline constexpr std::size_t record_bytes = record_offset(RecordHead::most_processes);

}  // namespace hostpace::preload
