// The links that emulated copies cross, with one timetable for all of a process's workers.
#pragma once

#include <mutex>

#include "gpu/burn.hpp"
#include "topology/link_schedule.hpp"

namespace hostpace::emulated {

class Links {
 public:
  explicit Links(Routes routes) : schedule_(std::move(routes)) {}
  [[nodiscard]] const Routes& routes() const { return schedule_.routes(); }

  /// How long a copy takes with no other running.
  [[nodiscard]] Duration time_alone(const LinkSchedule::Copy& copy) const { return schedule_.time_alone(copy); }

  /// When a copy that may begin at `start` will end.
  Clock::time_point book(const LinkSchedule::Copy& copy, Clock::time_point start) {
    // A worker can lose its core while it holds the lock, so it is taken only where there is something to share.
    if (routes().links.empty()) return start + time_alone(copy);
    const std::scoped_lock lock{mutex_};
    return Clock::time_point{schedule_.book(copy, start.time_since_epoch(), Clock::now().time_since_epoch())};
  }

 private:
  LinkSchedule schedule_;
  std::mutex mutex_;
};

}  // namespace hostpace::emulated
