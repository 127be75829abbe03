#include "process/interrupt.hpp"

#include <atomic>

namespace hostpace {
namespace {

std::atomic<bool> signalled{false};
std::atomic<int> continued{0};

}  // namespace

InterruptGuard::InterruptGuard() {
  signalled = false;
  struct sigaction note{};
  note.sa_handler = [](int signal) {
    if (signal == SIGCONT) {
      ++continued;
    } else {
      signalled = true;
    }
  };
  note.sa_flags = SA_RESTART;
  for (std::size_t index = 0; index < signals.size(); ++index) {
    sigaction(signals[index], nullptr, &found_[index]);
    // nohup ignores hang-ups so that a run outlives its terminal.
    if (signals[index] != SIGHUP || found_[index].sa_handler != SIG_IGN) sigaction(signals[index], &note, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  for (std::size_t index = 0; index < signals.size(); ++index) sigaction(signals[index], &found_[index], nullptr);
}

bool interrupted() { return signalled; }

int continuations() { return continued; }

}  // namespace hostpace
