// A made-up sequence of a job's calls.
#pragma once

#include "job/step_counts.hpp"
#include "tests/support/check.hpp"

namespace hostpace::test {

using preload::Deed;
using preload::Event;

/// Writes a program's calls, one every ten microseconds.
struct Script {
  std::vector<Event> events;
  std::int64_t now = 1000;
  std::int32_t thread = 1;

  Event& call(Deed deed, std::uint32_t signature, Duration length = 3us) {
    now += 10'000 + length.count();
    return events.emplace_back(Event{.start = now - length.count(),
                                     .length = length.count(),
                                     .signature = signature,
                                     .thread = thread,
                                     .deed = deed});
  }
  void kernels(std::uint32_t first, int kinds, int times = 1) {
    for (int launch = 0; launch < kinds * times; ++launch) call(Deed::launch, first + launch % kinds);
  }
  void wait(Duration length = 1ms) { call(Deed::wait, events.back().signature + 100'000, length); }

  [[nodiscard]] StepCounts counts() const {
    const auto pattern = find_steps(events);
    REQUIRE(pattern);
    return count_steps(events, *pattern, step_times(events, *pattern));
  }
};

}  // namespace hostpace::test
