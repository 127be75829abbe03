// Whether something keeps breaking into a thread's long host work. Pure.
//
// Real work does, and beside it giving way loses. But so do other waiters, until giving way has put them out of phase.
// So it is tried again soon, and then ever more seldom.
#pragma once

#include <algorithm>

#include "wait/time.hpp"

namespace hostpace::wait {

class Interruptions {
 public:
  [[nodiscard]] bool rule_out_giving_way() const { return steps_ >= most_in_a_row; }
  void try_other_way() { steps_ = rule_out_giving_way() ? 0 : most_in_a_row; }

  /// The work took `length`, and `worked` of CPU time, which is zero if it is not known.
  void record_work(Time length, Time worked) {
    if (worked > length * uninterrupted_share) {
      steps_ = 0;
      cycle_ = std::max(cycle_ - cycle_easing, shortest_cycle);
    } else if ((worked > Time{} || rule_out_giving_way()) && ++steps_ >= cycle_) {
      steps_ = 0;
      cycle_ = std::min(cycle_ * cycle_growth, longest_cycle);
    }
  }

 private:
  /// Even one busy neighbour takes about half of the core.
  static constexpr double uninterrupted_share = 0.7;
  static constexpr int most_in_a_row = 20;
  static constexpr int shortest_cycle = 50;
  static constexpr int longest_cycle = 400;
  static constexpr int cycle_growth = 3;
  static constexpr int cycle_easing = 2;

  int steps_ = 0;  ///< Since the work last had the core mostly to itself, or the cycle began.
  int cycle_ = shortest_cycle;
};

}  // namespace hostpace::wait
