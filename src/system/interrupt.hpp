#pragma once

#include <array>
#include <boost/core/noncopyable.hpp>
#include <csignal>
#include <stdexcept>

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

/// Makes a trial again if the process was suspended during it, as it has then measured the pause. An empty one stands.
template <class Make>
auto unsuspended_trial(Make make) {
  constexpr int most_attempts = 5;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const int before = continuations();
    if (auto trial = make(); !trial || continuations() == before) return trial;
  }
  throw std::runtime_error("something keeps stopping and continuing hostpace");
}

}  // namespace hostpace
