#include "job/shared_record.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "input/words.hpp"
#include "system/nvml.hpp"

namespace hostpace {
namespace {

// Long enough for an observer that is short of CPU.
constexpr Duration record_lease = 3s;
// Of one process: 100 MB.
constexpr std::size_t most_kept_calls = 2'500'000;
// A helper thread's late count then puts a step's calls out by no more than this part.
constexpr double late_share_of_calls = 0.125;

/// They are put just before the event that told of them.
void add_counted_launches(std::vector<preload::Event>& calls, const preload::ProcessRecord::Entry& entry) {
  const preload::Event launch{
      .start = entry.event.end() - 1, .signature = preload::unnamed_launch, .thread = entry.event.thread};
  calls.insert(calls.end(), std::min(entry.counted_launches, preload::most_counted_launches), launch);
}

}  // namespace

Duration monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

SharedRecord::SharedRecord()
    : file_(memory_file(preload::record_name)), head_(map_shared<preload::RecordHead>(file_, preload::record_bytes)) {
  read();
}

preload::ProcessRecord& SharedRecord::record_at(std::size_t place) const {
  return *reinterpret_cast<preload::ProcessRecord*>(reinterpret_cast<char*>(head_.get()) +
                                                    preload::record_offset(place));
}

preload::ProcessRecord* SharedRecord::record_of(pid_t id) const {
  const auto* owner = std::ranges::find_if(head_->owners, [&](pid_t one) { return one == id; });
  return owner != head_->owners.end() ? &record_at(owner - head_->owners.begin()) : nullptr;
}

std::pair<std::string, std::string> SharedRecord::variable() const {
  return {preload::record_variable, fmt::format("/proc/{}/fd/{}", getpid(), file_.number())};
}

void SharedRecord::read_process(std::size_t place, CallLog& log) {
  const preload::ProcessRecord& record = record_at(place);
  log.trace = record.trace;
  log.unread_timings.clear();
  for (std::size_t device = 0; device < record.unread_brackets.size(); ++device) {
    if (const std::uint32_t unread = record.unread_brackets[device])
      log.unread_timings[static_cast<int>(device)] = unread;
  }
  log.timing_failed = record.timing_failed;
  log.holding_thread = record.holding_thread;
  const std::uint64_t written = record.written;
  std::uint64_t& next = taken_.at(place);
  if (written - next > record.ring.size()) {
    next = written;
    log.whole_since = monotonic_now();
  }
  for (; next < written; ++next) {
    const auto& entry = record.ring[next % record.ring.size()];
    // Its thread is still writing it, or the ring has come round.
    if (entry.stamp.load(std::memory_order_acquire) != next + 1) break;
    add_counted_launches(log.calls, entry);
    (entry.event.is_call() ? log.calls : entry.event.timed ? log.timed : log.traced).push_back(entry.event);
    saw_cuda_ = true;
  }
  for (std::size_t device = 0; device < record.bus_ids.size(); ++device) {
    const auto& id = record.bus_ids[device];
    if (id[0] != '\0') log.bus_ids[static_cast<int>(device)] = lower_case({id.data(), strnlen(id.data(), id.size())});
  }
  if (log.calls.size() > most_kept_calls) {
    log.calls.erase(log.calls.begin(), log.calls.begin() + most_kept_calls / 2);
    log.whole_since = std::max(log.whole_since, Duration{log.calls.front().start});
  }
}

void SharedRecord::read() {
  const Duration now = monotonic_now();
  const bool lapsed = Duration{head_->observe_until.exchange((now + record_lease).count())} < now;
  for (std::size_t place = 0; place < head_->owners.size(); ++place) {
    const pid_t owner = head_->owners[place];
    if (owner == 0) continue;
    const bool ended = kill(owner, 0) != 0 && errno == ESRCH;
    CallLog& log = logs_[owner];
    read_process(place, log);
    log.ended = ended;
    if (lapsed) log.whole_since = now;
    if (!ended) continue;
    madvise(&record_at(place), preload::part_bytes<preload::ProcessRecord>, MADV_REMOVE);
    taken_.at(place) = 0;
    head_->owners[place] = 0;
  }
}

void SharedRecord::forget(Duration before) {
  for (auto& [id, log] : logs_) {
    log.calls.erase(log.calls.begin(), log.calls.end() - std::ssize(events_since(log.calls, before)));
    if (log.calls.empty()) log.calls.shrink_to_fit();
  }
  std::erase_if(logs_, [](const auto& process) { return process.second.ended && process.second.calls.empty(); });
}

void SharedRecord::record_only_steps(pid_t id, const StepPattern& pattern) {
  preload::ProcessRecord* record = record_of(id);
  if (record == nullptr) return;
  record->most_counted_by_helper =
      std::min(static_cast<std::uint32_t>(pattern.calls * late_share_of_calls), preload::most_counted_launches);
  record->anchor = pattern.anchor;
}

void SharedRecord::record_every_call() {
  for (std::size_t place = 0; place < head_->owners.size(); ++place) {
    if (const pid_t owner = head_->owners[place]; owner != 0 && record_at(place).anchor.exchange(0) != 0)
      logs_[owner].whole_since = monotonic_now();
  }
}

void SharedRecord::time_pools(pid_t id) {
  if (preload::ProcessRecord* record = record_of(id)) record->pools_wanted = true;
}

std::map<pid_t, PoolTime> SharedRecord::pool_times() const {
  std::map<pid_t, PoolTime> times;
  for (const auto& [id, log] : logs_) {
    const preload::ProcessRecord* record = record_of(id);
    if (record == nullptr) continue;
    for (const auto& thread :
         std::span{record->pool}.first(std::min<std::size_t>(record->pool_size, record->pool.size()))) {
      const Duration sum{thread.in_regions.load()};
      times[thread.id] = {thread.caller, sum < 0s ? sum + monotonic_now() : sum};
    }
  }
  return times;
}

void SharedRecord::imitate(std::optional<Link> link) {
  const auto ns_per_mb = [](std::optional<Link> one) {
    return one ? std::llround(copy_time(*one, {1'000'000}) / 1ns) : 0;
  };
  for (const auto& [id, log] : logs_) {
    if (!link || log.bus_ids.empty() || head_->own_link_ns_per_mb > 0) continue;
    if (const auto card = NvmlCard::find(log.bus_ids.begin()->second))
      head_->own_link_ns_per_mb = ns_per_mb(card->best_link());
  }
  head_->link_ns_per_mb = ns_per_mb(link);
}

void SharedRecord::ask_for_trace(Duration length) { head_->trace_for = length.count(); }

void SharedRecord::time_work(bool starts) {
  for (std::size_t place = 0; starts && place < head_->owners.size(); ++place) {
    const pid_t owner = head_->owners[place];
    if (owner == 0) continue;
    record_at(place).timing_failed = false;
    logs_[owner].timed.clear();
  }
  head_->times_work = starts;
}

void SharedRecord::stop() {
  time_work(false);
  imitate(std::nullopt);
  ask_for_trace({});
  head_->observe_until = 0;
}

}  // namespace hostpace
