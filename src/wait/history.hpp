// How long the recent waits of one call site lasted, and when the next may therefore end.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "wait/sleep_cost.hpp"
#include "wait/time.hpp"

namespace hostpace::wait {

inline constexpr std::size_t history_length = 16;

/// A stretch of time since the start of a wait in which several recent waits ended.
/// A site that alternates between short and long waits has two.
struct Window {
  std::array<Time, history_length> ends{};  ///< Ascending; the first `count` are set.
  std::size_t count = 0;
  /// How many of its latest waits were already over when the thread woke.
  int misses = 0;
  /// The same, of all its waits.
  std::size_t unseen = 0;
  /// How many waits have ended elsewhere since one ended here.
  int waits_since = 0;
  /// False when it rests on such waits alone, so that nothing is known of its start.
  bool seen = false;
  /// One of its waits was found over far too early, and may have ended at any time before.
  bool has_stray = false;
  /// No wait of its site has ended far too early for a long while.
  bool is_regular = false;
  /// The present wait is one of the few that are watched for such an end anyway.
  bool is_probe = false;

  [[nodiscard]] Time first() const { return ends[0]; }
  [[nodiscard]] Time last() const { return ends[count - 1]; }
  [[nodiscard]] Time width() const { return last() - first(); }
  [[nodiscard]] Time quantile(double share) const;
  /// The best guess at an end that came between two looks.
  [[nodiscard]] Time end_between(Time earliest, Time latest) const;
  /// After this, a wait is taken to belong to a later window.
  [[nodiscard]] Time closes() const;
  /// A wait that is found to be over by this time was no chance miss.
  [[nodiscard]] Time far_before() const;
  /// How far before its usual time to start looking: zero, until misses suggest that waits have become shorter.
  [[nodiscard]] Time head_start() const;
};

class History {
 public:
  /// The first window that is still open `elapsed` into a wait.
  [[nodiscard]] std::optional<Window> window_after(Time elapsed) const;

  [[nodiscard]] Time longest() const { return count_ > 0 ? sorted_[count_ - 1] : Time{}; }

  /// The wait was seen to end at `length`, while the thread was watching for `expected`.
  void record_end(Time length, const std::optional<Window>& expected);
  /// The wait ended unseen, between `earliest` and `latest`, while the thread slept towards `expected`.
  void record_miss(Time earliest, Time latest, const Window& expected);

  /// How long the thread usually runs after one of these waits, before it waits again.
  [[nodiscard]] Time host_time() const { return host_time_; }
  void record_host_time(Time length);

  SleepCost& sleep_cost() { return sleep_cost_; }

 private:
  struct Sample {
    Time length{};
    bool seen = false;
    bool is_stray = false;
  };
  void push(Sample sample);

  std::array<Sample, history_length> samples_{};  ///< Newest first.
  std::array<Time, history_length> sorted_{};     ///< Their lengths, ascending.
  std::size_t count_ = 0;
  unsigned waits_ = 0;
  int irregular_for_ = 0;  ///< In waits.
  Time host_time_{};
  SleepCost sleep_cost_;
};

}  // namespace hostpace::wait
