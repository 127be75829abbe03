#include "job/gpu_time.hpp"

#include "system/nvml.hpp"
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

TEST_CASE("NVML's samples count by how much of a window they cover") {
  const UseSamples samples{{1s, 1}, {2s, 0.2}, {3s, 0.8}, {4s, 1}};
  CHECK(mean_use(samples, 1.5s, 3s).value_or(0) == Approx(0.6));
  CHECK(mean_use(samples, 0s, 2s).value_or(0) == Approx(0.2));
  CHECK_FALSE(mean_use(samples, 4s, 5s));
}

TEST_CASE("work between events loses what the events took, and the time in which an idle stream waited for a call") {
  // In each millisecond, a call of 10 us hands over a kernel of 40, and one of 20 is queued behind it.
  const std::int64_t event = GENERATE(1300, 7500);
  const bool shares_card = GENERATE(false, true);
  std::vector<preload::Event> timed;
  std::vector<Duration> times;
  for (std::int64_t at = 0; at < 20'000'000; at += 1'000'000) {
    preload::Event span{at, 51'700, event, 1, 0, 0, preload::Deed::kernel_ran};
    span.cpu = 10'000;
    timed.push_back(span);
    span.start = span.end() + 2 * event;
    span.length = 21'700 + event + (shares_card && at % 4'000'000 == 0 ? 500'000 : 0);
    span.signature = 3;
    timed.push_back(span);
    times.emplace_back(at);
  }
  const GpuTime time = gpu_time_from_events(timed, times, {.anchor = 1}, shares_card).at(0);
  CHECK(Microseconds{time.kernels}.count() == Approx(60).margin(1));
  CHECK(Microseconds{within_use(time, 50us).kernels}.count() == Approx(48).margin(1));
}

}  // namespace hostpace::test
