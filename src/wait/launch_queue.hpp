// How long to sleep in a launch that waits for room in CUDA's queue. Pure.
//
// A full queue holds about a thousand launches, so waking late costs nothing until the card has run them all. The
// launches that fit after a sleep show how many it ran meanwhile, and sleeps grow while those are few.
#pragma once

#include <cstdint>
#include <optional>

#include "wait/time.hpp"

namespace hostpace::wait {

/// Of the 1022 places that driver 580 has.
inline constexpr std::uint64_t many_launches = 512;

class LaunchQueue {
 public:
  /// The thread's launch with this number has been waiting for `elapsed`. Unset if it is not known to be waiting for
  /// room: under CUDA_LAUNCH_BLOCKING, or a debugger, every launch waits for its own kernel.
  std::optional<Time> sleep_in(std::uint64_t launch, Time elapsed);
  /// For an unknown call that waits after that launch. While the queue is nearly full, it may be a fill or a record
  /// that wants room too. It gets one sleep, which even a call that waits for the whole queue cannot be late from.
  std::optional<Time> sleep_after(std::uint64_t launch);
  /// Sleeps otherwise begin only once many launches in a row have fitted. A thread never sees that if it shares the
  /// queue with another, or if the queue was full before it had the adaptive wait. This tries a few sleeps, ever more
  /// seldom, and they go on if they make room.
  void presume_deep();
  /// One of the program's own waits may have emptied the queue.
  void note_wait();

 private:
  static constexpr Time slept_before_sounding = 500ms;

  void record_fitted(std::uint64_t fitted);

  std::uint64_t last_waiting_ = 0;
  std::uint64_t waiting_in_a_row_ = 0;
  Time sleep_{};
  Time earned_{};  ///< How far a sleep may pass the safe length.
  Time until_sounding_ = slept_before_sounding;
  std::uint64_t low_at_ = 0;
  std::uint64_t presumes_from_ = 0;
  bool is_presumed_ = false;
  bool sounding_ = false;
  bool nearly_full_ = false;
};

}  // namespace hostpace::wait
