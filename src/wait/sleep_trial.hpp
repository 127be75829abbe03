// Whether the sleeps of one call site cost more than they may, on a core that nobody else wants. Pure.
//
// Some code runs slower after even a short sleep, which no forecast of a wait's end can mend. So now and then a few
// waits poll by turns with a few that sleep, and the steps' times decide which it is to be.
#pragma once

#include <cstdint>

#include "wait/time.hpp"

namespace hostpace::wait {

class SleepTrial {
 public:
  /// Call as each of the site's waits begins. Returns whether that one is only to poll.
  bool polls(Time now, Time host_time, bool may_poll, double allowance);

 private:
  /// A thread that waits less often than this in all has nothing to gain.
  static constexpr int first_rest = 1024;

  [[nodiscard]] bool first_run_polls() const { return draw_ >> 31 != 0; }
  bool take_turn(Time now, double allowance);
  void conclude(bool polls, int rest);

  int rest_ = first_rest;  ///< Waits until the next trial.
  int rest_after_refusal_ = first_rest;
  int turn_ = 0;
  int score_ = 0;
  std::uint32_t draw_ = 1;  ///< Its top bit says which run of a pair polls, so that no period of the program's fits.
  bool polls_ = false;
  Time since_{};
  Time step_in_first_run_{};
};

}  // namespace hostpace::wait
