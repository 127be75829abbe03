#include "topology/link_schedule.hpp"

#include <algorithm>

namespace hostpace {
namespace {

Duration time_to_carry(Bytes bytes, double gbps) {
  return std::chrono::round<Duration>(Seconds{static_cast<double>(bytes.count) / (gbps * 1e9)});
}

/// A download is booked ahead, for when its kernels will end, so a later booking may fit in the gaps before it.
Duration fill_gaps(std::map<Duration, Duration>& bookings, Duration start, Duration needed) {
  Duration from = start;
  Duration end = start;
  for (auto next = bookings.upper_bound(start); next != bookings.end() && next->second < end + needed;
       next = bookings.erase(next)) {
    needed -= std::max(next->second - end, Duration{});
    from = std::min(from, next->second);
    end = next->first;
  }
  bookings.emplace(end + needed, from);
  return end + needed;
}

}  // namespace

Duration LinkSchedule::time_alone(const Copy& copy) const {
  return time_to_carry(copy.bytes, routes_.alone_gbps(copy.worker, copy.link, false));
}

Duration LinkSchedule::book(const Copy& copy, Duration start, Duration now) {
  Duration end = start + time_alone(copy);
  routes_.for_each_crossed(copy.worker, false, [&](std::size_t index) {
    const SharedLink& link = routes_.links[index];
    const bool second_lane = copy.direction == Direction::down && link.kind != SharedLink::Kind::memory;
    Bookings& bookings = taken_[index][second_lane ? 1 : 0];
    bookings.erase(bookings.begin(), bookings.lower_bound(now));
    end = std::max(end, fill_gaps(bookings, start, time_to_carry(copy.bytes, link.gbps)));
  });
  return end;
}

}  // namespace hostpace
