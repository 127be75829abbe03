// One wait: makes the policy's moves on a thread, and learns from how they turn out.
#pragma once

#include <algorithm>
#include <concepts>
#include <utility>

#include "wait/policy.hpp"

namespace hostpace::wait {

/// What a wait needs of the system: Linux, or a simulated clock.
template <class T>
concept Thread = requires(T thread, Time time) {
  { thread.now() } -> std::same_as<Time>;
  { thread.slice() } -> std::same_as<Time>;
  thread.relax();
  thread.yield();
  /// Whether another thread has taken the core since this was last asked.
  { thread.was_switched_out() } -> std::same_as<bool>;
  /// Takes the time to wake at, the help that the wake-up needs, and how long the thread will then run.
  thread.sleep_until(time, Help::none, time);
  /// Undoes what sleeping changed, while there is time to spare.
  thread.settle();
};

/// What one thread has learned of its surroundings, whatever it waits for.
struct Experience {
  Oversleep oversleep;
  Neighbours neighbours;
  Time last_end{};
  History* last_site = nullptr;
};

template <Thread T, class Done>
class Wait {
 public:
  Wait(T& thread, Done& done, History& history, Experience& experience)
      : thread_(thread), done_(done), history_(history), experience_(experience), start_(thread.now()) {}

  void run(double allowance) {
    Time between{};
    if (History* before = std::exchange(experience_.last_site, &history_)) {
      between = start_ - experience_.last_end;
      before->record_host_time(between);
      host_time_ = before->host_time();
    }

    bool finished = look();
    // One yield, while the work has only just begun, shows who else is on the core.
    if (!finished && experience_.neighbours.yielding().allowed()) finished = poll(Move::Kind::yield, {});
    while (!finished) {
      if (!window_ || window_->closes() <= elapsed_) window_ = history_.window_after(elapsed_);
      const Move move =
          next_move({elapsed_, host_time_, allowance, window_, experience_.oversleep, experience_.neighbours});
      const bool sleeps = move.kind == Move::Kind::nap || move.kind == Move::Kind::leap;
      if (!sleeps && move.aim > experience_.oversleep.wake_cost()) experience_.oversleep.record_declined(move.aim);
      finished = sleeps ? sleep(move) : poll(move.kind, move.length);
    }
    learn(between);
  }

 private:
  /// A yield that returns sooner than this ran nobody else.
  static constexpr Time shortest_handover = 1us;

  /// How the last look came about.
  enum class Sight { watching, leapt, stalled };

  bool look() {
    previous_ = elapsed_;
    const bool finished = done_();
    elapsed_ = thread_.now() - start_;
    return finished;
  }

  [[nodiscard]] Time longest_handover() const {
    return experience_.neighbours.yielding().longest_handover(host_time_, thread_.slice());
  }

  void note_delay(Time delay, bool yielded) {
    if (delay <= stall_length || (yielded && delay <= longest_handover())) return;
    experience_.neighbours.record_stall(delay, yielded);
    away_ += delay;
    sight_ = Sight::stalled;
  }

  bool poll(Move::Kind kind, Time length) {
    thread_.settle();
    const bool yields = kind == Move::Kind::yield;
    const Time until = elapsed_ + length;
    do {
      yields ? yield() : thread_.relax();
      const bool finished = look();
      sight_ = Sight::watching;
      note_delay(elapsed_ - previous_, yields);
      if (finished || sight_ == Sight::stalled) return finished;
    } while (elapsed_ < until);
    return false;
  }

  void yield() {
    thread_.yield();
    const Time away = thread_.now() - start_ - elapsed_;
    if (away > longest_handover()) return;
    yielding_ += away;
    // An interrupt makes a yield slow too, so the first one is checked with the kernel.
    if (away > shortest_handover && (handed_over_ > Time{} || thread_.was_switched_out())) handed_over_ += away;
  }

  bool sleep(const Move& move) {
    const Time due = elapsed_ + move.length;
    const Time run = history_.host_time() + (window_ ? window_->width() / 2 : Time{});
    thread_.sleep_until(start_ + due, experience_.neighbours.help(experience_.oversleep.wake_cost()), run);
    const bool finished = look();
    const Time late = elapsed_ - due;
    sight_ = move.kind == Move::Kind::leap ? Sight::leapt : Sight::watching;
    away_ += std::min(move.length, elapsed_ - previous_);
    note_delay(late, false);
    // A signal ends a sleep early, which says nothing about timers.
    if (late >= Time{} && sight_ != Sight::stalled) experience_.oversleep.record(move.aim, late);
    return finished;
  }

  void learn(Time between) {
    if (sight_ == Sight::watching) {
      history_.record_end(window_ ? window_->end_between(previous_, elapsed_) : (previous_ + elapsed_) / 2, window_);
    }
    if (sight_ == Sight::leapt && window_) history_.record_miss(previous_, elapsed_, *window_);
    // All that a stall leaves known is that the wait lasted until it began: news only if no window reaches so far.
    if (sight_ == Sight::stalled && !window_ && previous_ > stall_length) history_.record_end(previous_, window_);

    experience_.last_end = start_ + elapsed_;
    experience_.neighbours.record_step({.ended = experience_.last_end,
                                        .length = between + elapsed_,
                                        .host = host_time_,
                                        .awake = host_time_ + elapsed_ - away_,
                                        .yielding = yielding_,
                                        .handed_over = handed_over_,
                                        .slice = thread_.slice()},
                                       experience_.oversleep.wake_cost());
  }

  T& thread_;
  Done& done_;
  History& history_;
  Experience& experience_;
  const Time start_;

  std::optional<Window> window_;
  Time host_time_{};  ///< What usually comes before this wait.
  Time elapsed_{};    ///< At the latest look.
  Time previous_{};   ///< At the look before.
  Time away_{};       ///< Asleep or stalled.
  Time yielding_{};
  Time handed_over_{};
  Sight sight_ = Sight::watching;
};

}  // namespace hostpace::wait
