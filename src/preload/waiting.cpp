#include "preload/waiting.hpp"

#include <sys/resource.h>

#include <bit>
#include <utility>

#include "preload/flags.hpp"
#include "preload/process.hpp"
#include "wait/in_driver.hpp"
#include "wait/launch_queue.hpp"
#include "wait/sites.hpp"

namespace hostpace::preload {
namespace {

using wait::read_clock;

// A larger copy may go through the driver's buffers in parts, and wait for each.
constexpr std::size_t largest_unstaged_copy = 64 << 10;

// A driver that yields does so within microseconds.
constexpr Duration silent_wait_length = 200us;
// It may first stage a copy. This is far slower than any host does that, with its page faults.
constexpr Duration slowest_staging_of_byte = 10ns;

// Reading the CPU's clock makes the scheduler choose again, which on a shared core often costs the thread its turn. So
// after a thread's first waits it is read for one in so many, a prime that no cycle of waits is likely to share.
constexpr unsigned waits_all_timed = 8;
constexpr unsigned waits_per_timing = 61;

constexpr unsigned no_situation = ~0U;

/// What a thread has done since its last wait.
struct Step {
  const void* signature = nullptr;
  std::uint64_t kernels_in_a_row = 0;
  unsigned waits = 0;
  unsigned situation = 0;
  bool has_launched = false;
  Mode mode;
};
constinit thread_local Step step;

long sleeps_so_far() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

/// A runtime makes all its waits from one address. The stack's depth tells its callers apart, and what was launched
/// tells apart the lines of an interpreted program.
const void* site_of(const Call& call) {
  return wait::joined(wait::joined(std::exchange(step.signature, nullptr), call.caller), &call);
}

/// Call before each launch and wait, in any mode, so that the time under another wait is not taken for one long step.
void follow_situation(Mode mode) {
  const Tally* tally = process().tally;
  if (tally == nullptr) return;
  const unsigned now = mode == WaitMode::adaptive ? tally->situation.load(std::memory_order_relaxed) : no_situation;
  if (std::exchange(step.situation, now) != now && now != no_situation) wait::enter_situation(now);
}

}  // namespace

Launching::Launching(const void* work, std::uint64_t blocks) {
  // Only the size's order of magnitude, or a program whose shapes vary would never wait twice at one site.
  const auto size = static_cast<std::uintptr_t>(std::bit_width(blocks));
  step.signature = wait::joined(wait::joined(step.signature, work), reinterpret_cast<const void*>(size));
  count(Counter::launches);
  // Far fewer graphs may fill the queue.
  step.kernels_in_a_row = blocks > 0 ? step.kernels_in_a_row + 1 : 0;
  if (step.kernels_in_a_row == wait::many_launches) wait::note_running_ahead();
  const Mode mode = current_mode();
  if (!step.has_launched || step.mode != mode) flags_hold();
  step.has_launched = true;
  step.mode = mode;
  follow_situation(mode);
  if (mode == WaitMode::adaptive) wait::begin_driver_call(wait::CallKind::launch, step.signature);
}

Launching::~Launching() {
  if (const wait::Time waited = wait::end_driver_call(); waited > wait::Time{}) {
    count(Counter::queued_ns, static_cast<std::int64_t>(waited.count()));
  }
}

Waiting::Waiting(const Call& call, const Copy& copy, bool waits) {
  if (waits) begin(call, Counter::copy_waits, copy.bytes);
}

void Waiting::begin(const Call& call, Counter kind, std::size_t bytes) {
  const bool staged = bytes > largest_unstaged_copy;
  const void* site = site_of(call);
  step.kernels_in_a_row = 0;
  const bool changed = flags_hold();
  const Mode mode = current_mode();
  follow_situation(mode);
  adaptive_ = changed && mode == WaitMode::adaptive;
  if (!changed) count(Counter::unchanged_waits);
  if (adaptive_ && !wait::driver_yields()) {
    sleeps_at_start_ = sleeps_so_far();
    silent_from_ = silent_wait_length + slowest_staging_of_byte * static_cast<Duration::rep>(bytes);
  }
  if (sheet_ = own_sheet(); sheet_ != nullptr) {
    count(kind);
    ++step.waits;
    const bool timed = step.waits <= waits_all_timed || step.waits % waits_per_timing == 0;
    if (timed) cpu_at_start_ = read_clock(CLOCK_THREAD_CPUTIME_ID);
  }
  if (adaptive_) return wait::begin_driver_call(staged ? wait::CallKind::staged : wait::CallKind::wait, site);
  start_ = read_clock(CLOCK_MONOTONIC);
}

Waiting::~Waiting() {
  if (!adaptive_ && start_ == Duration{}) return;
  const Duration length =
      adaptive_ ? std::chrono::duration_cast<Duration>(wait::end_driver_call()) : read_clock(CLOCK_MONOTONIC) - start_;
  if (sleeps_at_start_ && length > silent_from_ && sleeps_at_start_ == sleeps_so_far()) note_silent_wait();
  if (sleeps_at_start_ && length <= silent_from_) note_quick_wait();
  if (sheet_ != nullptr) record(length);
}

void Waiting::record(Duration length) {
  count(Counter::waited_ns, length.count());
  if (cpu_at_start_) {
    const std::int64_t stands_for = step.waits <= waits_all_timed ? 1 : waits_per_timing;
    count(Counter::waiting_cpu_ns, stands_for * (read_clock(CLOCK_THREAD_CPUTIME_ID) - *cpu_at_start_).count());
    count(Counter::timed_ns, stands_for * length.count());
  }

  if (sheet_->held.exchange(true, std::memory_order_acquire)) return;
  sheet_->waits.add(length);
  sheet_->held.store(false, std::memory_order_release);
}

}  // namespace hostpace::preload
