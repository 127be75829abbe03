// What to do next, given what has been learned. Pure: it reads no clock and changes nothing.
#pragma once

#include <optional>

#include "wait/history.hpp"
#include "wait/neighbours.hpp"
#include "wait/oversleep.hpp"

namespace hostpace::wait {

inline constexpr double default_allowance = 0.01;

/// With more waiters than this on a core, their polling and their careful wake-ups would only delay each other.
inline constexpr int most_polling_waiters = 16;

// A core that idles deeply forgets its caches and branches, and the code after the wait runs slower. A PyTorch step
// lost 50 to 100 µs that way on H100 and H200 hosts.
inline constexpr Time cold_core_cost = 100us;

/// What a wrong forecast can cost: no sleep is longer than this, `elapsed` into a wait.
Time longest_sleep(Time elapsed);

struct Move {
  enum class Kind {
    spin,
    yield,
    nap,   ///< A sleep between two looks, short enough to tell when the wait ended.
    leap,  ///< A sleep through time in which the wait is not expected to end.
  };
  Kind kind = Kind::spin;
  /// How long to poll, or to ask the kernel to sleep.
  Time length{};
  /// How far ahead the next look was wanted. Polling with an aim means that a sleep would have woken too late.
  Time aim{};
  /// How many such leaps may be taken as one, with only an interrupt between them to keep the core warm.
  int parts = 1;

  [[nodiscard]] bool sleeps() const { return kind == Kind::nap || kind == Kind::leap; }
};

struct Situation {
  Time elapsed;
  Time host_time;  ///< What the thread spends between two waits.
  double allowance;
  int waiters;  ///< The threads that are known to wait on this core, this one included.
  const std::optional<Window>& window;
  const SleepCost& sleep_cost;
  const Oversleep& oversleep;
  const Neighbours& neighbours;
};

Move next_move(const Situation& situation);

}  // namespace hostpace::wait
