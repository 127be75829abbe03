#include "runner/meters.hpp"

#include "tests/support/check.hpp"

using namespace hostpace;

TEST_CASE("a card's energy counter is used only over a window far longer than its steps") {
  const auto over = [](Duration window, std::optional<double> sampled_watts) {
    Sample sample{{Metric::steps_per_s, 50}};
    add_energy_figures(sample, {.gpu_joules = 1000},
                       {.gpu_joules = 1400, .gpu_watts = sampled_watts, .time = Clock::time_point{window}});
    return sample;
  };
  CHECK(over(4s, 120).at(Metric::gpu_watts) == 100);
  CHECK(over(4s, 120).at(Metric::gpu_joules_per_step) == 2);
  CHECK(over(200ms, 120).at(Metric::gpu_watts) == 120);
  CHECK_FALSE(over(200ms, std::nullopt).contains(Metric::gpu_watts));
  CHECK_FALSE(over(50ms, 120).contains(Metric::gpu_watts));
  CHECK_FALSE(over(4s, 120).contains(Metric::cpu_watts));
}

TEST_CASE("CPU time that is neither ours nor idle counts as outside use") {
  Sample sample;
  add_cpu_figures(sample, {.idle = 0s}, {.time = Clock::time_point{2s}, .workers = 2s, .load = 1s, .idle = 4s}, 4);
  CHECK(sample.at(Metric::cpu_cores) == 1);
  CHECK(sample.at(Metric::load_cores) == 0.5);
  CHECK(sample.at(Metric::outside_cores) == 0.5);
}
