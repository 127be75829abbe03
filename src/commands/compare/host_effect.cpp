#include <fmt/format.h>

#include <algorithm>

#include "commands/compare/comparison.hpp"
#include "input/error.hpp"
#include "model/planner.hpp"

namespace hostpace::cards {
namespace {

/// For work that has no kernel of its own length.
constexpr Duration assumed_kernel = 1ms;

Duration whole_kernel(Seconds length) { return std::chrono::round<Duration>(std::clamp<Seconds>(length, 1ns, 1h)); }

Config step_on_from(const Comparison& comparison, const std::map<std::string, std::string>& given) {
  Config config{.kernel =
                    comparison.workload.is_kernel ? whole_kernel(Seconds{comparison.from.cost.time}) : assumed_kernel};
  for (const std::string& name : host_axes()) {
    if (given.contains(name)) at_place("--" + name, [&] { axis_named(name).set(config, given.at(name)); });
    if (name == "gpus") config.cores = config.gpus;
  }
  if (const auto reason = refusal(config, {})) throw InputError("{}", *reason);
  return config;
}

}  // namespace

std::vector<std::string> host_axes() {
  return {"gpus", "cores", "load", "kernel", "host-work", "depth", "graphs", "upload", "download", "wait"};
}

void add_host_effect(Comparison& comparison, const std::map<std::string, std::string>& given) {
  const Config config = step_on_from(comparison, given);
  const auto with_speedup = [&](double speedup) {
    Config faster = config;
    faster.kernel = whole_kernel(config.kernel / speedup);
    return predict(faster);
  };
  const Estimate& card = comparison.speedup;
  const Prediction before = predict(config);
  const Prediction after = with_speedup(card.value);
  const double left = after.steps_per_s / before.steps_per_s;
  // Scheduler ticks make throughput uneven in the kernel's length, so the ends may come in either order.
  const auto [low, high] = std::minmax({left, with_speedup(card.low).steps_per_s / before.steps_per_s,
                                        with_speedup(card.high).steps_per_s / before.steps_per_s});
  comparison.host = {config, {left, low, high}, before.gpu_busy, after.gpu_busy};

  std::string text = fmt::format(
      "With {} of {}{} on the {} and {} of host work in each step, {} on {}: {}x as fast (predicted; {} to {}). The "
      "GPU "
      "goes from {} to {} busy.",
      counted(config.depth, "kernel"), rounded(Seconds{config.kernel}),
      given.contains("kernel") || comparison.workload.is_kernel ? "" : " (assumed; give --kernel)",
      comparison.from.card.name, rounded(Seconds{config.host_work}), counted(config.gpus, "GPU"),
      counted(config.cores, "core"), rounded(left), rounded(low), rounded(high), percent(before.gpu_busy),
      percent(after.gpu_busy));
  if (card.value > 1) {
    comparison.host->eaten = std::clamp(1 - (left - 1) / (card.value - 1), 0.0, 1.0);
    text += fmt::format(" The host eats {} of the gain.", percent(*comparison.host->eaten));
  }
  comparison.findings.insert(comparison.findings.begin(), {"host", text});
}

}  // namespace hostpace::cards
