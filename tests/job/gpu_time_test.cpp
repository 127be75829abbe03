#include "job/gpu_time.hpp"

#include "tests/support/check.hpp"

namespace hostpace::test {

using preload::Deed;
using preload::Event;

TEST_CASE("a trace gives the time that kernels cover, and only those copies that no kernel hides") {
  std::vector<Event> trace;
  std::vector<Duration> times;
  for (std::int64_t start = 0; start < 10'000'000; start += 1'000'000) {
    // The card runs behind the host.
    times.emplace_back(start - 300'000);
    trace.insert(trace.end(),
                 {{.start = start, .length = 200'000, .deed = Deed::copy_ran},
                  {.start = start + 100'000, .length = 300'000, .signature = 1, .deed = Deed::kernel_ran},
                  {.start = start + 300'000, .length = 200'000, .signature = 2, .deed = Deed::kernel_ran},
                  {.start = start + 501'000, .length = 50'000, .signature = 3, .deed = Deed::exchange_ran}});
  }
  const GpuTime time = gpu_time_from_trace(trace, times).at(0);
  CHECK(time.kernels.count() == Approx(400e-6));
  CHECK(time.copies.count() == Approx(100e-6));
  CHECK(time.copying.count() == Approx(200e-6));
  CHECK(time.exchanges.count() == Approx(50e-6));
  CHECK(time.gaps.count() == Approx(1e-6));
  CHECK(time.kernel_count == 2);
}

TEST_CASE("a trace of steps that are launched in bursts is read in whole cycles") {
  constexpr int cycle = 20;
  std::vector<preload::Event> trace;
  std::vector<Duration> times;
  for (std::int64_t step = 0; step < std::int64_t{3} * cycle; ++step) {
    times.emplace_back(step / cycle * cycle * 1'000'000 + step % cycle * 10'000);
    trace.push_back({.start = 5'000 + step * 1'000'000, .length = 900'000, .signature = 2, .deed = Deed::kernel_ran});
  }
  CHECK(gpu_time_from_trace(trace, times, cycle).at(0).kernels.count() == Approx(900e-6));
  CHECK(gpu_time_from_trace(Events{trace}.first(cycle), times, cycle).empty());
}

}  // namespace hostpace::test
