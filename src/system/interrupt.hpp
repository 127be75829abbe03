#pragma once

#include <array>
#include <boost/core/noncopyable.hpp>
#include <csignal>

namespace hostpace {

/// While this lives, Ctrl-C, SIGTERM and a hang-up ask work to stop instead of ending the process.
/// Another, some seconds later, does end it.
class InterruptGuard : boost::noncopyable {
 public:
  InterruptGuard();
  ~InterruptGuard();

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGCONT};
  std::array<struct sigaction, signals.size()> found_{};
};

/// Whether such a signal has come since the latest guard was made.
bool interrupted();

/// How often the process has been continued after a stop, such as Ctrl-Z, while a guard lived.
int continuations();

}  // namespace hostpace
