#include "topology/link_schedule.hpp"

#include "tests/support/check.hpp"

namespace hostpace::test {
namespace {

TEST_CASE("copies queue for an uplink in their own direction, and use the gaps before later bookings") {
  // A megabyte takes 1 ms on the uplink, and 4 ms on the third card's own link.
  LinkSchedule schedule{{.links = {{.gbps = 1}}, .slots = {{0, 2, {0}}, {1, 2, {0}}, {2, 0.25, {0}}}}};
  const auto book = [&](std::size_t worker, Direction direction, std::uint64_t megabytes, Duration start) {
    return schedule.book({worker, direction, {megabytes * 1'000'000}}, start, 0ms);
  };
  CHECK(book(0, Direction::up, 1, 0ms) == 1ms);
  CHECK(book(1, Direction::up, 1, 0ms) == 2ms);
  CHECK(book(2, Direction::up, 1, 0ms) == 4ms);
  CHECK(book(0, Direction::down, 1, 5ms) == 6ms);
  CHECK(book(1, Direction::down, 2, 0ms) == 2ms);
  CHECK(book(1, Direction::down, 4, 2ms) == 7ms);
}

}  // namespace
}  // namespace hostpace::test
