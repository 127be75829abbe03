// Following a running job: waiting until it is steady, and timing its steps.
#pragma once

#include <functional>

#include "job/shared_record.hpp"
#include "job/window.hpp"

namespace hostpace {

/// Every wait in here ends early, with nothing, once `should_stop` says so. It is asked many times a second.
class JobObserver {
 public:
  JobObserver(SharedRecord& record, pid_t root, std::function<bool()> should_stop);

  [[nodiscard]] SharedRecord& record() const { return record_; }

  /// Waits out start-up, until every process that launches repeats its steps at an even rate. A job that goes on
  /// repeating them at no even rate is taken as it is, after a while.
  bool await_steps();
  [[nodiscard]] bool was_steady() const { return was_steady_; }
  /// Whether the steps that were found have stopped coming, so that `await_steps` must find others.
  [[nodiscard]] bool has_changed() const { return changed_; }
  [[nodiscard]] const std::map<pid_t, StepPattern>& patterns() const { return patterns_; }

  /// At least this long, and true of a job whose steps come in bursts of `cycle`. One that met evaluation, a checkpoint
  /// or a Ctrl-Z is taken again.
  std::optional<JobWindow> window(Duration length, int cycle = 1);
  /// How many were taken again.
  [[nodiscard]] int windows_set_aside() const { return set_aside_; }

  /// Whether evaluation or the like has come since then, unlike in the `usual` window.
  [[nodiscard]] bool met_other_work_since(Duration from, const JobWindow& usual) const;

  /// Sleeps briefly, and takes in the calls that were made meanwhile.
  bool tick(Duration longest = Duration::max());
  bool pause(Duration length);
  /// Until each rank has made this many steps, or the time is up, or one has made none for `stall`.
  bool await_more_steps(int steps, Duration limit, std::optional<Duration> stall = {});

 private:
  [[nodiscard]] std::optional<std::map<pid_t, StepPattern>> patterns_over(Duration span, bool even) const;
  [[nodiscard]] std::optional<Rank> rank_window(pid_t id, Duration from, Duration length, int cycle) const;
  std::optional<JobWindow> attempt_window(Duration length, int cycle);
  [[nodiscard]] bool has_stopped_stepping(Duration since) const;
  [[nodiscard]] Duration patience(Duration seen_for) const;
  [[nodiscard]] bool met_other_work(const JobWindow& window) const;
  [[nodiscard]] bool met_pause(const JobWindow& window) const;

  SharedRecord& record_;
  pid_t root_;
  std::function<bool()> should_stop_;
  std::map<pid_t, StepPattern> patterns_;
  Duration shortest_span_;
  Duration found_at_{};
  Seconds longest_usual_step_{};
  bool was_steady_ = false;
  bool changed_ = false;
  int set_aside_ = 0;
};

}  // namespace hostpace
