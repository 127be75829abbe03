// The calling thread, for the length of one wait. Whatever sleeping changes about it is put back.
#pragma once

#include <cstdint>
#include <optional>

#include "wait/neighbours.hpp"

namespace hostpace::wait {

class LinuxThread {
 public:
  LinuxThread() = default;
  LinuxThread(const LinuxThread&) = delete;
  LinuxThread& operator=(const LinuxThread&) = delete;
  ~LinuxThread() { settle(); }

  static Time now() { return wait::now(); }
  static void relax() { wait::relax(); }
  /// The least time for which the scheduler lets a busy thread keep a core.
  static Time slice();
  static void yield();
  static bool was_switched_out();

  void sleep_until(Time due, Help help, Time run);
  void settle();

 private:
  void shorten_slice(Time run);
  void restore_slice();

  std::optional<long> slack_;           ///< The timer slack found, once it has been read.
  std::optional<std::uint64_t> slice_;  ///< The scheduler slice found, while it is shortened.
  std::optional<Time> nudged_run_;      ///< How long the thread expects to run, while a nudge is armed.
};

}  // namespace hostpace::wait
