// Many steps of a simulated thread, added up.
#pragma once

#include "tests/wait/simulated_thread.hpp"

namespace hostpace::test {

struct Totals {
  Time work{}, late{}, cpu{};
  double yields = 0, sleeps = 0, helped_sleeps = 0, patient_sleeps = 0, short_slices = 0;
  [[nodiscard]] double loss() const { return late / (work + late); }
  [[nodiscard]] double cores() const { return cpu / (work + late); }
};

/// Takes the lengths in turn.
inline Totals run_steps(SimulatedThread& thread, int count, const std::vector<Time>& lengths, double jitter = 0.1) {
  Totals totals;
  for (int step = 0; step < count; ++step) {
    const Time length = thread.jittered(lengths[step % lengths.size()], jitter);
    const auto outcome = thread.step(length);
    totals.work += length + thread.host_work;
    totals.late += outcome.late;
    totals.cpu += outcome.cpu;
    totals.yields += outcome.yields;
    totals.sleeps += static_cast<double>(outcome.sleeps.size());
    totals.helped_sleeps += outcome.helped_sleeps;
    totals.patient_sleeps += outcome.patient_sleeps;
    totals.short_slices += outcome.short_slices;
  }
  return totals;
}

inline Totals settled(SimulatedThread& thread, const std::vector<Time>& lengths, double jitter = 0.1) {
  run_steps(thread, 60, lengths, jitter);
  return run_steps(thread, 300, lengths, jitter);
}

}  // namespace hostpace::test
