#include "model/run_queue.hpp"

#include <algorithm>
#include <utility>

namespace hostpace {
namespace {

// With eight CPUs or more, a slice is 2.8 ms, and the usual tick 4 ms.
constexpr double slice_of_tick = 0.7;
constexpr double most_lag_in_slices = 2;
// Linux counts in whole nanoseconds.
constexpr Micros runtime_tie = 0.0005;

}  // namespace

RunQueue::RunQueue(Micros tick) : slice_(tick * slice_of_tick) {}

Micros RunQueue::mean_runtime() const {
  return sum_of(queued_, &Scheduled::runtime) / static_cast<double>(queued_.size());
}

bool RunQueue::is_eligible(const Scheduled& thread) const { return thread.runtime <= mean_runtime() + runtime_tie; }

/// The earliest deadline among those that have had no more than their share.
Scheduled* RunQueue::first_in_line() const {
  if (queued_.size() < 2) return queued_.empty() ? nullptr : queued_.front();
  const Micros eligible_to = mean_runtime() + runtime_tie;
  Scheduled* first = nullptr;
  for (Scheduled* thread : queued_) {
    if (thread->runtime <= eligible_to && (first == nullptr || thread->deadline < first->deadline - runtime_tie))
      first = thread;
  }
  return first != nullptr ? first : queued_.front();
}

bool RunQueue::book_time() {
  if (running_ == nullptr) return true;
  running_->runtime += std::exchange(unbooked_, 0);
  if (running_->runtime >= running_->deadline) running_->deadline = running_->runtime + slice_;
  return running_->runtime >= turn_ends_;
}

void RunQueue::choose_again() {
  book_time();
  const Scheduled* const before = std::exchange(running_, first_in_line());
  for (; running_ != nullptr && running_->delayed; running_ = first_in_line()) {
    take_out(*running_);
    running_->lag = std::min(running_->lag, 0.0);
  }
  if (running_ != nullptr && running_ != before) turn_ends_ = running_->deadline;
}

void RunQueue::place(Scheduled& thread) {
  // Its own weight will move the mean, and its lag is to be the same after that.
  const auto others = static_cast<double>(queued_.size());
  thread.runtime = others > 0 ? mean_runtime() - thread.lag * (others + 1) / others : 0;
  thread.deadline = thread.runtime + (thread.short_slice > 0 ? thread.short_slice : slice_);
  queued_.push_back(&thread);
}

void RunQueue::add(Scheduled& thread) {
  // Sleeping is to earn no credit. But Linux judges that before it has booked the running thread's latest time, so a
  // delayed thread keeps what it has earned since the last event on the core.
  const bool was_delayed = std::exchange(thread.delayed, false);
  if (was_delayed && thread.runtime < mean_runtime()) {
    take_out(thread);
    thread.lag = 0;
    place(thread);
  }
  const bool turn_is_over = book_time();
  if (!was_delayed) place(thread);
  if (turn_is_over || ((thread.short_slice > 0 || !is_eligible(*running_)) && first_in_line() == &thread))
    choose_again();
}

void RunQueue::remove(Scheduled& thread) {
  book_time();
  take_out(thread);
}

void RunQueue::take_out(Scheduled& thread) {
  thread.lag = std::clamp(mean_runtime() - thread.runtime, -most_lag_in_slices * slice_, most_lag_in_slices * slice_);
  thread.delayed = false;
  std::erase(queued_, &thread);
}

void RunQueue::sleep() {
  book_time();
  Scheduled& thread = *std::exchange(running_, nullptr);
  thread.delayed = !is_eligible(thread);
  if (!thread.delayed) take_out(thread);
  choose_again();
}

void RunQueue::yield() {
  book_time();
  // It forfeits the rest of its slice.
  if (is_eligible(*running_)) running_->runtime = std::exchange(running_->deadline, running_->deadline + slice_);
  choose_again();
}

void RunQueue::tick() {
  if (book_time() && queued_.size() > 1) choose_again();
}

}  // namespace hostpace
