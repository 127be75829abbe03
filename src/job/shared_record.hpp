// The observer's end of the record that a job's processes keep of their calls.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <map>
#include <string>

#include "experiment/link.hpp"
#include "job/steps.hpp"
#include "system/descriptor.hpp"

namespace hostpace {

/// The clock of events.
Duration monotonic_now();

/// From this rate on, to record every call costs a job half a percent or more.
inline constexpr double costly_calls_per_s = 30'000;

/// What has been read of one process.
struct CallLog {
  std::vector<preload::Event> calls;
  std::vector<preload::Event> traced;
  std::vector<preload::Event> timed;
  std::map<int, std::string> bus_ids;
  preload::Trace trace = preload::Trace::none;
  /// By device, how much timed work is still to come.
  std::map<int, std::uint32_t> unread_timings;
  bool timing_failed = false;
  pid_t holding_thread = 0;
  /// No call is missing from this time on.
  Duration whole_since{};
  bool ended = false;
};

/// What a thread of an OpenMP pool has done while it was observed.
struct PoolTime {
  pid_t caller = 0;
  Duration in_regions{};
};

/// The memory has no name in any folder, and the job stops writing to it a few seconds after the last `read`.
class SharedRecord : boost::noncopyable {
 public:
  SharedRecord();
  ~SharedRecord() { stop(); }

  /// What the job needs in its environment, beside the library.
  [[nodiscard]] std::pair<std::string, std::string> variable() const;

  /// Takes in what is new. Call it several times a second.
  void read();
  [[nodiscard]] const std::map<pid_t, CallLog>& logs() const { return logs_; }
  /// Frees the calls before then.
  void forget(Duration before);
  /// Whether any process has made a call, even one that has since ended.
  [[nodiscard]] bool saw_cuda() const { return saw_cuda_; }

  /// The process then counts most launches without timing or naming them, which costs it next to nothing.
  void record_only_steps(pid_t id, const StepPattern& pattern);
  /// The same for processes that have yet to use CUDA, where only the number of their calls matters.
  void count_from_start() { head_->counts_from_start = true; }
  /// As at first, so that other steps can be found. A log is whole only from now on.
  void record_every_call();

  /// The process must be steady, as only the libraries that have used OpenMP by now are timed.
  void time_pools(pid_t id);
  /// By thread, over all the processes, as they are now.
  [[nodiscard]] std::map<pid_t, PoolTime> pool_times() const;

  void imitate(std::optional<Link> link);
  /// While it is set, waits have no CPU time.
  void spare_cpu_clocks(bool spares) { head_->spares_cpu_clocks = spares; }
  void ask_for_trace(Duration length);
  /// Starting forgets what was timed before, and any failure.
  void time_work(bool starts);
  /// Until the next `read`.
  void stop();

 private:
  [[nodiscard]] preload::ProcessRecord& record_at(std::size_t place) const;
  [[nodiscard]] preload::ProcessRecord* record_of(pid_t id) const;
  void read_process(std::size_t place, CallLog& log);

  Descriptor file_;
  std::shared_ptr<preload::RecordHead> head_;
  std::array<std::uint64_t, preload::RecordHead::most_processes> taken_{};
  std::map<pid_t, CallLog> logs_;
  bool saw_cuda_ = false;
};

}  // namespace hostpace
