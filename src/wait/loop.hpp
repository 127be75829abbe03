// One wait: makes the policy's moves on a thread, and learns from how they turn out. The looks are someone else's,
// so that the loop can be CUDA's own.
#pragma once

#include <algorithm>
#include <concepts>
#include <utility>

#include "wait/brief_turns.hpp"
#include "wait/free_spin.hpp"
#include "wait/giving_way.hpp"
#include "wait/policy.hpp"

namespace hostpace::wait {

/// What a wait needs of the system: Linux, or a simulated clock.
template <class T>
concept Thread = requires(T thread, Time time) {
  { thread.now() } -> std::same_as<Time>;
  { thread.cpu_time() } -> std::same_as<Time>;
  { thread.slice() } -> std::same_as<Time>;
  /// How many threads are known to be waiting on this one's core.
  { thread.waiters() } -> std::same_as<int>;
  /// The first call makes this thread one of them, for the rest of its wait.
  { thread.fellows() } -> std::same_as<Fellows>;
  thread.relax();
  thread.yield();
  /// Whether another thread has taken the core since this was last asked.
  { thread.was_switched_out() } -> std::same_as<bool>;
  /// Takes the time to wake at, the help that the wake-up needs, and how long the thread will then run.
  thread.sleep_until(time, Help{}, time);
  /// Tries to have its core interrupted so many times, at an interval, while it sleeps on.
  { thread.set_interrupts(time, 1) } -> std::same_as<bool>;
  /// How often its core has been nudged since this was last asked.
  { thread.nudges() } -> std::same_as<int>;
  thread.cancel_nudges();
  /// Undoes what sleeping changed, while there is time to spare.
  thread.settle();
};

/// Whether a yield found another thread on the core. Asking takes system calls, so the answer stands for a while.
struct Company {
  bool found = false;
  Time until{};
};

/// What one thread has learned of its surroundings, whatever it waits for.
struct Experience {
  Oversleep oversleep;
  Neighbours neighbours;
  Company company;
  FreeSpin free_spin;
  GivingWay giving_way;
  Time last_end{};
  History* last_site = nullptr;
  Rests rests;
};

template <Thread T>
class Wait {
 public:
  Wait(T& thread, History& history, Experience& experience, Time start, double allowance)
      : thread_(thread),
        history_(history),
        experience_(experience),
        before_(std::exchange(experience.last_site, &history)),
        last_end_(experience.last_end),
        start_(start),
        allowance_(allowance) {}

  /// Call after each look that finds the work running. Returns when it is time for the next.
  void pause() {
    if (!std::exchange(paused_, true)) {
      end_host_time();
      elapsed_ = thread_.now() - start_;
      if (experience_.neighbours.hardly_waits())
        free_spin_ = experience_.free_spin.length([&] { return thread_.cpu_time(); });
    }
    if (elapsed_ < free_spin_) return poll(Move::Kind::spin);
    if (!std::exchange(adapts_, true)) {
      waiters_ = thread_.waiters();
      join_fellows();
      if (yields_allowed() && !lately_alone()) return first_yield();
    }
    if (is_brief()) return end_poll(yield(last_look()), true);
    if (elapsed_ < polls_until_ && sight_ != Sight::stalled) return poll(polling_);

    if (!window_ || window_->closes() <= elapsed_) window_ = history_.window_after(elapsed_);
    Move move = next_move({elapsed_, host_time_, allowance_, thread_.waiters(), window_, history_.sleep_cost(),
                           experience_.oversleep, experience_.neighbours});
    if (move.sleeps() && sleep_costs_too_much(move)) move = {Move::Kind::spin, move.aim};
    polling_ = move.kind;
    polls_until_ = move.sleeps() ? Time{} : elapsed_ + move.length;
    if (move.sleeps()) return sleep(move);
    if (move.aim > experience_.oversleep.wake_cost()) experience_.oversleep.record_declined(move.aim);
    thread_.settle();
    poll(move.kind);
  }

  /// When the last pause ended.
  [[nodiscard]] Time last_look() const { return start_ + elapsed_; }

  [[nodiscard]] bool took_brief_turns() const { return is_brief() && handed_over_ > Time{}; }

  /// Call as soon as a look has found the work finished, unless that look does work of its own.
  void note_last_look(Time time) {
    if (const Time away = time - last_look(); paused_ && away > stall_length) {
      previous_ = std::exchange(elapsed_, elapsed_ + away);
      note_delay(away, false);
    }
  }

  /// Call last, before the program goes on. Returns how long that held it up.
  Time give_way() {
    if (!may_give_way()) return {};
    const Fellows fellows = thread_.fellows();
    const Time longest = experience_.giving_way.longest_delay(history_.host_time(), fellows);
    const Time period = std::max(least_time_given, history_.host_time() * time_given_at_once);
    if (longest <= period) return {};
    const Time before = thread_.now();
    while (given_way_ + period < longest && thread_.fellows().waiting <= fellows.waiting) {
      thread_.sleep_until(before + given_way_ + period, {Nudging::prompt}, {});
      given_way_ = thread_.now() - before;
    }
    thread_.cancel_nudges();
    experience_.giving_way.record_delay(given_way_, thread_.fellows().waiting > fellows.waiting);
    return given_way_;
  }

  void finish() {
    const bool counts = paused_ || !lies_in_long_host_work();
    if (counts && !paused_) end_host_time();
    if (!began_late()) record_length();
    if (!counts) {
      if (experience_.last_site == &history_) experience_.last_site = before_;
      return;
    }
    const Time unstalled = adapts_ ? elapsed_ : elapsed_ - away_;
    experience_.free_spin.spend(std::min(unstalled, free_spin_));
    const Time waited = sight_ != Sight::watching && window_ ? std::min(window_->quantile(0.5), elapsed_) : unstalled;
    experience_.last_end = last_look() + given_way_;
    if (sleepless_until_) experience_.rests.end(last_look());
    experience_.neighbours.record_step({.ended = experience_.last_end,
                                        .length = between_ + elapsed_ + given_way_,
                                        .needed = std::min(between_, host_time_) + waited,
                                        .waited = waited,
                                        .host = host_time_,
                                        .awake = host_time_ + elapsed_ - away_,
                                        .yielding = yielding_,
                                        .handed_over = handed_over_,
                                        .slice = thread_.slice(),
                                        .waiters = waiters_,
                                        .follows_pause = between_ > host_time_ * pause_of_host_time + shortest_pause},
                                       experience_.oversleep.wake_cost());
  }

  /// The whole wait, where the looks are ours to make.
  template <class Done>
  void until(Done done) {
    while (!done()) pause();
    note_last_look(thread_.now());
    give_way();
    finish();
  }

 private:
  /// A yield that returns sooner than this ran nobody else.
  static constexpr Time shortest_handover = 1us;
  /// Too few interrupts last this long for them to pass for a crowd.
  static constexpr Time plain_handover = 5us;

  static constexpr Time company_stands = 500us;

  /// Longer than any period of a CPU quota. The process was stopped, which says nothing about its neighbours.
  static constexpr Time shortest_suspension = 1100ms;

  /// Neighbours stretch the host's time less than this.
  static constexpr double pause_of_host_time = 2;
  static constexpr Time shortest_pause = 50ms;

  /// A thread that gives way looks this often whether the other has finished.
  static constexpr double time_given_at_once = 0.03;
  static constexpr Time least_time_given = 200us;

  /// How the last look came about.
  enum class Sight { watching, leapt, stalled };

  void end_host_time() {
    if (before_ == nullptr) return;
    between_ = start_ - last_end_;
    before_->record_host_time(between_);
    host_time_ = before_->host_time();
  }

  /// If such a wait finds nothing to wait for, as PyTorch's does after a download, the work before and after it is one
  /// run.
  [[nodiscard]] bool lies_in_long_host_work() const {
    return before_ != nullptr && before_ != &history_ &&
           std::max(before_->host_time(), history_.host_time()) > longest_run_for_slice;
  }

  void end_pause(Time time) { previous_ = std::exchange(elapsed_, time - start_); }

  [[nodiscard]] bool yields_allowed() const {
    return experience_.neighbours.yielding().allowed() && thread_.waiters() <= most_polling_waiters;
  }

  /// Another waiter that takes the core between a launch and its brief wait makes that wait shorter. Watching for such
  /// ends would cost much of the thread's share, so they are not learned.
  [[nodiscard]] bool began_late() const {
    const Neighbours& neighbours = experience_.neighbours;
    return between_ > host_time_ && neighbours.contended() && neighbours.include_waiters() &&
           history_.longest() < brief_wait;
  }

  void record_length() {
    if (sight_ == Sight::watching && !is_brief()) {
      history_.record_end(window_ ? window_->end_between(previous_, elapsed_) : (previous_ + elapsed_) / 2, window_);
    }
    if (sight_ == Sight::leapt && window_) history_.record_miss(previous_, elapsed_, *window_);
    // All that a stall leaves known is that the wait lasted until it began: news only if no window reaches so far.
    if (sight_ == Sight::stalled && !window_ && previous_ > stall_length) history_.record_end(previous_, window_);
  }

  [[nodiscard]] bool crowded() const { return experience_.neighbours.yielding().crowded(); }

  void join_fellows() {
    // A thread that may yield has met nobody's long work.
    if (host_time_ > thread_.slice() && !experience_.neighbours.yielding().allowed())
      experience_.giving_way.record_work(thread_.cpu_time(), between_);
    // Work of less than a slice is done one by one anyway.
    is_fellow_ = history_.host_time() > thread_.slice() && experience_.giving_way.is_fellow(thread_.slice());
    if (is_fellow_) thread_.fellows();
  }

  [[nodiscard]] bool may_give_way() const { return is_fellow_ && !experience_.neighbours.yielding().allowed(); }

  /// Such a wait only ever yields, and needs no forecast.
  [[nodiscard]] bool is_brief() const { return expects_brief_ && elapsed_ < brief_wait; }

  [[nodiscard]] bool lately_alone() const {
    return waiters_ == 1 && !crowded() && !experience_.company.found && last_look() < experience_.company.until;
  }

  [[nodiscard]] Time longest_handover() const {
    return experience_.neighbours.yielding().longest_handover(host_time_, thread_.slice());
  }

  void note_delay(Time delay, bool yielded) {
    if (delay <= stall_length || (yielded && delay <= longest_handover())) return;
    if (delay < shortest_suspension) experience_.neighbours.record_stall(delay, yielded);
    away_ += delay;
    sight_ = Sight::stalled;
  }

  /// One yield, while the work has only just begun, shows who else is on the core.
  void first_yield() {
    expects_brief_ = crowded() && history_.longest() < brief_wait;
    end_poll(yield(last_look()), true);
  }

  void poll(Move::Kind kind) {
    const bool yields = kind == Move::Kind::yield;
    if (!yields) thread_.relax();
    end_poll(yields ? yield(thread_.now()) : thread_.now(), yields);
  }

  void end_poll(Time time, bool yielded) {
    end_pause(time);
    sight_ = Sight::watching;
    note_delay(elapsed_ - previous_, yielded);
  }

  /// Returns the time afterwards.
  Time yield(Time before) {
    thread_.yield();
    const Time after = thread_.now();
    const Time away = after - before;
    if (away > longest_handover()) return after;
    yielding_ += away;
    Company& company = experience_.company;
    const bool slow = away > shortest_handover;
    if (handed_over_ == Time{} && !(crowded() && company.found && after < company.until)) {
      // An interrupt makes a yield slow too, so the kernel is asked.
      company = {slow && ((away > plain_handover && crowded()) || thread_.was_switched_out()), after + company_stands};
    }
    if (slow && company.found) handed_over_ += away;
    return after;
  }

  /// It is decided at the first sleep, for as long as the wait is then expected to last.
  bool sleep_costs_too_much(const Move& move) {
    if (waiters_ > 1 || !experience_.neighbours.leave_core_free()) {
      experience_.rests.interrupt(last_look());
      return false;
    }
    if (!sleepless_until_) {
      const Time length = window_ ? window_->closes() : elapsed_ + move.aim;
      const bool polls = experience_.rests.begin(history_.sleep_cost(), start_, length, allowance_);
      sleepless_until_ = polls ? 2 * length : Time{};
    }
    return elapsed_ < *sleepless_until_;
  }

  void sleep(const Move& move) {
    const bool in_parts = move.parts > 1 && thread_.set_interrupts(move.aim, move.parts - 1);
    const Time length = move.length + (in_parts ? move.aim * (move.parts - 1) : Time{});
    const Time due = elapsed_ + length;
    const Time run = history_.host_time() + (window_ ? window_->width() / 2 : Time{});
    const Time wake_cost = experience_.oversleep.wake_cost();
    const Help help = experience_.neighbours.help(run, wake_cost);
    thread_.sleep_until(start_ + due, help, run);
    end_pause(thread_.now());
    const int nudges = help.nudging != Nudging::none ? thread_.nudges() : 0;
    if (help.nudging == Nudging::prompt) experience_.neighbours.record_helped_sleep(nudges, run, wake_cost);
    if (may_give_way()) experience_.giving_way.record_sleep(length, thread_.fellows());
    const Time late = elapsed_ - due;
    sight_ = move.kind == Move::Kind::leap ? Sight::leapt : Sight::watching;
    away_ += std::min(length, elapsed_ - previous_);
    note_delay(late, false);
    // A signal ends a sleep early, which says nothing about timers.
    if (late >= Time{} && sight_ != Sight::stalled) experience_.oversleep.record(move.aim, late);
  }

  T& thread_;
  History& history_;
  Experience& experience_;
  History* const before_;  ///< The site of the thread's last wait.
  const Time last_end_;    ///< Copied, as the first look may itself wait.
  const Time start_;
  const double allowance_;

  std::optional<Window> window_;
  Time between_{};    ///< Since the thread's last wait.
  Time host_time_{};  ///< What usually comes before this wait.
  Time elapsed_{};    ///< At the latest look.
  Time previous_{};   ///< At the look before.
  Time away_{};       ///< Asleep or stalled.
  Time yielding_{};
  Time handed_over_{};
  Time given_way_{};
  Time polls_until_{};
  Time free_spin_{};
  std::optional<Time> sleepless_until_;
  int waiters_ = 0;
  Move::Kind polling_ = Move::Kind::spin;
  Sight sight_ = Sight::watching;
  bool paused_ = false;
  bool expects_brief_ = false;
  bool is_fellow_ = false;
  bool adapts_ = false;  ///< The free spin is over.
};

}  // namespace hostpace::wait
