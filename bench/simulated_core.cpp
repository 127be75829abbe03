#include "bench/simulated_core.hpp"

#include <algorithm>

namespace hostpace::bench {
namespace {

using wait::Time;

constexpr std::size_t stack_bytes = 1 << 18;
constexpr Time wake_cpu = 6us;
constexpr Time nudge_cpu = 5us;
constexpr Time no_work = 1ns;

/// makecontext passes no pointers.
SimulatedCore::Thread* resumed = nullptr;

}  // namespace

SimulatedCore::Thread::Thread(SimulatedCore& core, std::function<void(Thread&)> code)
    : core_(core), code_(std::move(code)), stack_(stack_bytes) {
  getcontext(&context_);
  context_.uc_stack = {.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  makecontext(&context_, start, 0);
}

void SimulatedCore::Thread::start() { resumed->code_(*resumed); }

void SimulatedCore::Thread::work(Time length) {
  work_left_ += length;
  core_.return_to(*this);
}

void SimulatedCore::Thread::sleep_until(Time due, wait::Help help, Time run) {
  wakes_at_ = std::max(due, now());
  short_slice = help.short_slice ? as_micros(run + wait::slice_headroom) : 0;
  if (help.nudging != wait::Nudging::none) {
    const wait::NudgeTimes times = wait::nudge_times(help.nudging, run);
    nudged_at_ = wakes_at_ + times.first;
    between_nudges_ = times.interval;
    nudges_left_ = wait::most_nudges;
    run_ = run;
  }
  core_.queue_.sleep();
  work(wake_cpu);
}

void SimulatedCore::Thread::yield() {
  work(look);
  core_.queue_.yield();
  switched_out_ |= core_.running() != this;
  core_.return_to(*this);
}

void SimulatedCore::Thread::settle() {
  short_slice = 0;
  if (run_ == Time{}) return;
  nudged_at_ = now() + std::exchange(run_, Time{}) + wait::nudge_delay;
  nudges_left_ = wait::most_nudges;
}

SimulatedCore::Thread& SimulatedCore::add_thread(std::function<void(Thread&)> code) {
  Thread& thread = threads_.emplace_back(*this, std::move(code));
  queue_.add(thread);
  return thread;
}

void SimulatedCore::run_for(Time length) {
  end_ = length;
  resumed = running();
  swapcontext(&caller_, &resumed->context_);
}

void SimulatedCore::return_to(Thread& thread) {
  while (running() == nullptr || running()->work_left_ > Time{}) {
    if (now_ >= end_) setcontext(&caller_);
    pass_to_next_event();
  }
  resumed = running();
  if (resumed != &thread) swapcontext(&thread.context_, &resumed->context_);
}

void SimulatedCore::pass_to_next_event() {
  Thread* const before = running();
  Time next = std::min(next_tick_, before != nullptr ? now_ + before->work_left_ : never);
  for (const Thread& thread : threads_) next = std::min({next, thread.wakes_at_, thread.nudged_at_});
  const Time passed = next - std::exchange(now_, next);
  if (before != nullptr) {
    queue_.charge(as_micros(passed));
    before->cpu_time_ += passed;
    before->work_left_ = before->work_left_ - passed > no_work ? before->work_left_ - passed : Time{};
  }
  for (Thread& thread : threads_) {
    if (thread.wakes_at_ <= now_) {
      thread.wakes_at_ = never;
      queue_.add(thread);
    }
    if (thread.nudged_at_ <= now_) {
      ++thread.nudges_;
      thread.nudged_at_ = --thread.nudges_left_ > 0 ? now_ + thread.between_nudges_ : never;
      queue_.choose_again();
      if (running() != nullptr) running()->work_left_ += nudge_cpu;
    }
  }
  if (next_tick_ <= now_) {
    next_tick_ += tick;
    queue_.tick();
  }
  if (before != nullptr && before != running()) before->switched_out_ = true;
}

}  // namespace hostpace::bench
