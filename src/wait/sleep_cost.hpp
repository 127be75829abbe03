// How much longer the code after a wait takes if the wait has slept, on a core that nobody else wants. Pure.
//
// Any sleep slows the code after it, by an amount that no forecast of the wait's end can save. So now and then one
// wait does the opposite of the others, and the host's time after it is compared with that before and after.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

/// Of one call site.
class SleepCost {
 public:
  /// Whether a wait that is to last this long should poll where it would sleep.
  [[nodiscard]] bool prefers_polling(Time wait, double allowance);
  /// The host's time after that wait.
  void record(Time host_time);

  /// Whether it takes much of the time that a step may lose.
  [[nodiscard]] bool is_felt(Time budget) const;

 private:
  struct Turn {
    bool polls = false;
    bool is_trial = false;
    Time host_time{};
  };

  [[nodiscard]] Time most() const;
  void add_difference(Time difference);

  Time estimate_{};
  Time spread_{};  ///< Of the differences.
  Time usual_host_time_{};
  Turn latest_;
  Turn before_;
  int differences_ = 0;
  int since_trial_ = 0;
  unsigned trials_ = 0;
  bool may_matter_ = false;
};

/// One thread's waits that are long enough to sleep in.
class Rests {
 public:
  /// Whether the one that began at `start` should poll instead.
  [[nodiscard]] bool begin(SleepCost& site, Time start, Time length, double allowance);
  void end(Time time) { last_end_ = time; }
  /// The core is not free. Polling may itself be why, as when it uses up a quota, so it is put off for ever longer.
  void interrupt(Time time);

 private:
  SleepCost* last_site_ = nullptr;
  Time last_end_{};
  Time put_off_until_{};
  Time put_off_for_{};
  bool last_polled_ = false;
};

}  // namespace hostpace::wait
