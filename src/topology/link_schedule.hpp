// A timetable of shared links, for copies that are emulated as deadlines. It reads no clock, and takes no lock.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "topology/routes.hpp"

namespace hostpace {

enum class Direction { up, down };

class LinkSchedule {
 public:
  struct Copy {
    std::size_t worker = 0;
    Direction direction = Direction::up;
    Bytes bytes;
    std::optional<Link> link;  ///< In place of the card's own.
  };

  explicit LinkSchedule(Routes routes) : routes_(std::move(routes)), taken_(routes_.links.size()) {}
  [[nodiscard]] const Routes& routes() const { return routes_; }

  [[nodiscard]] Duration time_alone(const Copy& copy) const;

  /// Gives a copy the first free time from `start` on each link that it crosses, and returns when it ends.
  /// Times count from any one moment. Bookings that end before `now` are forgotten.
  Duration book(const Copy& copy, Duration start, Duration now);

 private:
  /// The start of each booking, by its end.
  using Bookings = std::map<Duration, Duration>;

  Routes routes_;
  std::vector<std::array<Bookings, 2>> taken_;
};

}  // namespace hostpace
