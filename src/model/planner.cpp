#include "model/planner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/cell_model.hpp"

namespace hostpace {
namespace {

/// Equally many steps of each kind, so each counts for the time that it takes.
Prediction by_turns(const Prediction& a, const Prediction& b) {
  const double of_b = a.steps_per_s / (a.steps_per_s + b.steps_per_s);
  Prediction both = a;
  both.was_simulated = a.was_simulated || b.was_simulated;
  for (const auto member : {&Prediction::gpu_busy, &Prediction::steps_per_s, &Prediction::slowest_steps_per_s,
                            &Prediction::cpu_cores, &Prediction::load_cores}) {
    both.*member = std::lerp(a.*member, b.*member, of_b);
  }
  for (std::size_t link = 0; link < both.link_use.size(); ++link)
    both.link_use[link] = std::lerp(a.link_use[link], b.link_use[link], of_b);
  return both;
}

}  // namespace

std::optional<std::string> refusal(const Config& config, const Box& box) {
  if (auto reason = beyond_model(config)) return reason;
  if (box.cpus && config.cores > *box.cpus) return box.name + " has only " + counted(*box.cpus, "CPU");
  if (!box.routes.slots.empty() && config.gpus > std::ssize(box.routes.slots)) {
    return box.name + " has only " + counted(std::ssize(box.routes.slots), "GPU");
  }
  if (config.pin == Pin::far &&
      std::ranges::count(box.routes.links, SharedLink::Kind::socket_link, &SharedLink::kind) == 0) {
    return "--pin far needs a --machine with two sockets or more";
  }
  return std::nullopt;
}

Prediction predict(const Config& config, const Box& box, const HostCosts& costs) {
  Config cell = config;
  for (Duration* kernel : {&cell.kernel, &cell.other_kernel})
    *kernel = as_duration(as_micros(*kernel) * (box.kernel_stretch.*box.end));
  if (cell.wait == WaitMode::automatic) {
    // CUDA's default spins, unless the process has more contexts than the machine has CPUs.
    const bool outnumbered = box.cpus && cell.driver != DriverKind::processes && cell.gpus > *box.cpus;
    cell.wait = outnumbered ? WaitMode::yield : WaitMode::spin;
  }
  // Lengths that change more often than the scheduler's turns act on it as their mean does.
  if (cell.other_kernel > Duration{} &&
      Microseconds{std::max(cell.kernel, cell.other_kernel)}.count() * cell.phase < costs.tick) {
    cell.kernel = (cell.kernel + std::exchange(cell.other_kernel, {})) / 2;
  }
  Prediction first = predict_steady(cell, box, costs);
  if (cell.other_kernel == Duration{}) return first;
  cell.kernel = cell.other_kernel;
  return by_turns(first, predict_steady(cell, box, costs));
}

}  // namespace hostpace
