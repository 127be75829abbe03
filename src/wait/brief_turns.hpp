// Waiters that share a core, and whose waits are brief, can do no better than to take turns by yielding. Any more work
// is time taken from the others, so only one such wait in sixteen is watched. Pure.
#pragma once

#include "wait/time.hpp"

namespace hostpace::wait {

inline constexpr Time brief_wait = 150us;

class BriefTurns {
 public:
  /// A wait at this site was brief, and other waiters ran during it.
  void leave_unwatched(const void* site) {
    site_ = site;
    waits_left_ = unwatched_waits;
  }

  void begin_wait(const void* site) {
    if (site != site_) waits_left_ = 0;
    yields_ = 0;
  }

  [[nodiscard]] bool are_unwatched() const { return waits_left_ > 0; }

  /// Call for each pause of a wait. After too many, the rest of that wait is watched.
  bool just_yields() {
    if (waits_left_ > 0 && ++yields_ > most_yields) waits_left_ = 0;
    return are_unwatched();
  }

  /// Call as each wait ends. One that was not brief may have met real work, so the next is watched.
  bool ends_unwatched(Time length) {
    if (waits_left_ == 0) return false;
    waits_left_ = length < brief_wait ? waits_left_ - 1 : 0;
    return true;
  }

 private:
  static constexpr int unwatched_waits = 15;
  static constexpr int most_yields = 64;

  const void* site_ = nullptr;
  int waits_left_ = 0;
  int yields_ = 0;
};

}  // namespace hostpace::wait
