// One core on a simulated clock, whose threads run real code. Each is a wait::Thread, and the run queue picks among
// them.
#pragma once

#include <ucontext.h>

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "model/run_queue.hpp"
#include "wait/giving_way.hpp"
#include "wait/help.hpp"

namespace hostpace::bench {

class SimulatedCore {
 public:
  using Time = wait::Time;

  class Thread : Scheduled {
   public:
    Thread(SimulatedCore& core, std::function<void(Thread&)> code);

    void work(Time length);
    /// Until then, or until another thread changes that.
    void sleep_until(Time due, wait::Help help = {}, Time run = {});
    void wake_at(Time time) { wakes_at_ = time; }
    void yield();
    void relax() { work(look); }
    void cancel_nudges() {
      nudged_at_ = never;
      nudges_ = 0;
    }
    void settle();

    [[nodiscard]] Time now() const { return core_.now_; }
    [[nodiscard]] Time cpu_time() const { return cpu_time_; }
    [[nodiscard]] int waiters() const { return count_waiters(); }
    wait::Fellows fellows() const { return {count_fellows()}; }
    static Time slice() { return std::chrono::microseconds{2800}; }
    bool was_switched_out() { return std::exchange(switched_out_, false); }
    int nudges() { return std::exchange(nudges_, 0); }
    static bool set_interrupts(Time /*interval*/, int /*count*/) { return false; }

    std::function<int()> count_waiters, count_fellows;

   private:
    friend SimulatedCore;
    /// Far longer than a real look, so that polling is quick to simulate. Steps must last milliseconds.
    static constexpr Time look = std::chrono::microseconds{10};

    static void start();

    SimulatedCore& core_;
    std::function<void(Thread&)> code_;
    std::vector<char> stack_;
    ucontext_t context_{};
    Time work_left_{};
    Time cpu_time_{};
    Time wakes_at_ = never;
    Time nudged_at_ = never;
    Time between_nudges_{};
    Time run_{};
    int nudges_left_ = 0;
    int nudges_ = 0;
    bool switched_out_ = false;
  };

  static constexpr Time never = Time::max();

  /// The code must not return, and is abandoned in the end, so it can own nothing that needs a destructor.
  Thread& add_thread(std::function<void(Thread&)> code);
  /// Call once.
  void run_for(Time length);

 private:
  static constexpr Time tick = std::chrono::milliseconds{4};

  [[nodiscard]] Thread* running() const { return static_cast<Thread*>(queue_.running()); }
  /// Lets time pass, and other threads' code run, until `thread` has the core and has done its work.
  void return_to(Thread& thread);
  void pass_to_next_event();

  RunQueue queue_{as_micros(tick)};
  std::deque<Thread> threads_;
  ucontext_t caller_{};
  Time now_{};
  Time end_{};
  Time next_tick_ = tick;
};

}  // namespace hostpace::bench
