// Saved files for the tests of `report`, and the other programs that those tests use.
#pragma once

#include <cstdlib>

#include "commands/probe/probe.hpp"
#include "results/result_file.hpp"
#include "tests/support/program.hpp"

namespace hostpace::test {

/// A cell of three trials, which lie `noise` apart as a share of `speed`.
inline CellResult cell_at(const Config& config, double speed, double noise = 0.002, double cpu_cores = 1) {
  CellResult cell{.source = Source::measured, .config = config};
  for (const double step : {-1.0, 0.0, 1.0}) {
    cell.add({{Metric::steps_per_s, speed * (1 + step * noise)},
              {Metric::gpu_busy, 0.5},
              {Metric::cpu_cores, cpu_cores},
              {Metric::load_cores, 0}});
  }
  return cell;
}

/// A cell for each speed, with kernels of 1 ms, 2 ms and so on.
inline Result result_at(const std::vector<double>& speeds, double noise = 0.002) {
  Result result{.machine = {.cpu = "Some CPU", .kernel = "Linux 6.8", .cpus = 4}};
  for (const double speed : speeds)
    result.cells.push_back(cell_at({.kernel = 1ms * (result.cells.size() + 1)}, speed, noise));
  return result;
}

/// A card with a roofline, one workload under it, one that moves no bytes, and a sweep of blocks.
inline probe::ProbeResult probe_at(double copy_gbps, double launch_us = 3) {
  using probe::Part;
  const auto near = [](double value) { return Estimate{value, value * 0.99, value * 1.01}; };
  probe::CardResult card{.name = "Card",
                         .bus_id = "0000:01:00.0",
                         .compute_capability = "8.6",
                         .multiprocessors = 82,
                         .memory = {1 << 30},
                         .cache = {1 << 20},
                         .rated_mhz = 1700,
                         .rated_gbps = 900,
                         .link = Link{4, 8},
                         .wave = 492};
  card.figures = {{Part::memory,
                   "copy",
                   "GB/s",
                   near(copy_gbps),
                   "read and written",
                   {.sm_mhz = probe::Range{1600, 1700}, .throttle_reasons = {"power cap"}}},
                  {Part::arithmetic, "fp64", "GFLOP/s", near(500)},
                  {Part::arithmetic, "int32", "Gop/s", near(16000)},
                  {Part::latency, "launch", "us", near(launch_us)},
                  {.part = Part::stream_fp64,
                   .name = "stream",
                   .unit = "us",
                   .estimate = near(100),
                   .roofline = probe::Roofline{Resource::memory, 0.25, 0.5}},
                  {.part = Part::permutations,
                   .name = "orders",
                   .unit = "us",
                   .estimate = near(900),
                   .roofline = probe::Roofline{Resource::int32, INFINITY, 0.25}}};
  for (const std::uint32_t blocks : {1, 82, 492})
    card.figures.push_back({.part = Part::stream_fp64,
                            .name = "stream",
                            .unit = "us",
                            .estimate = near(100 + 9000.0 / blocks),
                            .at = blocks});
  return {.driver = "CUDA 13.0", .cards = {card}, .findings = {{"limiter", "Memory limits it.", "a fix"}}};
}

/// The program's path, or an empty one.
inline std::string program_on_path(const std::string& name) {
  return trimmed(Running{{"sh", "-c", "command -v " + name}}.finish().out);
}

}  // namespace hostpace::test
