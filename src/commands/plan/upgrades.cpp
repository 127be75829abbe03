#include "commands/plan/upgrades.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "findings/findings.hpp"

namespace hostpace {
namespace {

// About one step up a maker's range.
constexpr double better_part = 1.25;
constexpr double least_useful_gain = 1.05;

struct Remedy {
  std::string what;
  Scenario after;
  bool is_always_named = false;
};

std::string gain_text(const Scenario& before, const Scenario& after) {
  const double ratio = after.speed() / before.speed();
  if (ratio * least_useful_gain < 1) return fmt::format("nothing (it loses {})", percent(1 - ratio));
  return ratio - 1 < least_difference ? "nothing" : as_change(ratio);
}

int cores_lacking(const Scenario& scenario) {
  const int cores = scenario.whole_cores();
  if (scenario.on_whole_cores(cores).speed() >= scenario.with_ample_cores().speed() * most_speed) return 0;
  return fewest_cores(scenario, most_speed) - cores;
}

Remedy more_cores(const Scenario& scenario) {
  const int more = std::max(cores_lacking(scenario), 1);
  return {counted(more, "more core"), scenario.with_more_cores(more), scenario.config.quota == 0};
}

Remedy more_lanes(const Scenario& scenario) { return {"twice the lanes", scenario.widened(2, 2, 1), true}; }

Remedy with_pin(const Scenario& scenario, Pin pin) {
  return {"--pin " + name_of(pin), scenario.with(&Config::pin, pin)};
}

Remedy faster_card(const Scenario& scenario) {
  return {fmt::format("a {} faster card", percent(better_part - 1)), scenario.with_faster_card(better_part)};
}

/// Unset if the remedy lacks none.
std::optional<Remedy> with_its_cores(const Remedy& remedy) {
  const int cores = cores_lacking(remedy.after);
  if (cores <= 0) return std::nullopt;
  return Remedy{remedy.what + " and " + counted(cores, "more core"), remedy.after.with_more_cores(cores)};
}

std::vector<Remedy> for_launching(const Scenario& scenario) {
  const Config& config = scenario.config;
  std::vector<Remedy> remedies{
      {fmt::format("a {} faster CPU", percent(better_part - 1)), scenario.with_faster_cpu(better_part)}};
  // What a faster CPU cannot shorten is the gaps between kernels.
  if (!config.graphs && config.depth > 1 && remedies.front().after.speed() < scenario.speed() * (1 + least_difference))
    remedies.push_back({"CUDA graphs", scenario.with(&Config::graphs, true)});
  if (traits_of(config.wait).blocks) remedies.push_back({"--wait spin", scenario.with(&Config::wait, WaitMode::spin)});
  if (config.lock_factor() > 1 || (config.spreads_threads() && config.passes_lock()))
    remedies.push_back(with_pin(scenario, Pin::core));
  return remedies;
}

std::vector<Remedy> for_loaders(const Scenario& scenario) {
  const Config& config = scenario.config;
  if (config.loader_work + config.loader_wait == Duration{}) return {};
  const int loaders = std::min({std::max(2 * config.loaders, 2), most_loaders, most_loaders_in_all / config.gpus});
  const Remedy more{fmt::format("{} loaders a GPU", loaders), scenario.with(&Config::loaders, loaders)};
  std::vector remedies{more, more_cores(scenario)};
  if (const auto both = scenario.box.cpus ? std::nullopt : with_its_cores(more)) remedies.push_back(*both);
  return remedies;
}

/// The plainest come first. There may be none for what is not the cell's limit.
std::vector<Remedy> remedies_for(const Scenario& scenario, Cause cause) {
  const Config& config = scenario.config;
  switch (cause) {
    case Cause::gpu:
      break;
    case Cause::launching:
    case Cause::waiting:
      return for_launching(scenario);
    case Cause::loaders:
    case Cause::storage:
      return for_loaders(scenario);
    case Cause::peers:
      if (!config.has_exchanges() || ring_in(scenario.box, config).path != Ring::Path::host)
        return {more_lanes(scenario)};
      return {more_lanes(scenario), {"peer access", scenario.with_peer_access()}};
    case Cause::copies:
      return {more_lanes(scenario),
              {"pinned memory", scenario.with(&Config::host_memory, HostMemory::pinned)},
              {"overlapped copies",
               scenario.with(&Config::overlap, config.overlap || (config.has_copies() && !config.has_exchanges()))}};
    case Cause::quota: {
      if (config.quota == 0) return {};
      const int quota = least_quota(scenario, most_speed);
      return {{fmt::format("a quota of {}", quota), scenario.with(&Config::quota, quota), quota == config.quota + 1}};
    }
    case Cause::cores:
    case Cause::neighbours:
      if (!config.pins_to_cores()) return {more_cores(scenario)};
      return {more_cores(scenario), with_pin(scenario, config.threads > 1 ? Pin::none : Pin::core)};
  }
  return {faster_card(scenario)};
}

Remedy best_remedy(const Scenario& scenario, Cause limit) {
  std::optional<Remedy> best;
  double best_speed = 0;
  const auto weigh = [&](Cause cause) {
    for (Remedy& remedy : remedies_for(scenario, cause)) {
      const double speed = remedy.after.speed();
      if (speed <= best_speed * (1 + least_difference)) continue;
      best = std::move(remedy);
      best_speed = speed;
    }
  };
  weigh(limit);
  // Another cause may take more of the GPUs' time, and yet be harder to relieve.
  if (limit != Cause::cores && cores_lacking(scenario) > 0) weigh(Cause::cores);
  if (best_speed < scenario.speed() * least_useful_gain) {
    for (const Cause other :
         {Cause::gpu, Cause::quota, Cause::cores, Cause::loaders, Cause::peers, Cause::copies, Cause::launching}) {
      if (other != limit) weigh(other);
    }
  }
  // The card and the cores may both be at their limit.
  if (best_speed < scenario.speed() * least_useful_gain) {
    const auto both = with_its_cores(faster_card(scenario));
    if (both && both->after.speed() > scenario.speed() * least_useful_gain) return *both;
  }
  return best.value_or(Remedy{});
}

}  // namespace

Upgrade next_upgrade(const Scenario& scenario, Cause limit) {
  const Remedy remedy = best_remedy(scenario, limit);
  return {remedy.what, gain_text(scenario, remedy.after)};
}

std::string upgrade_text(const Scenario& scenario, Cause limit) {
  const Config& config = scenario.config;
  std::vector<std::string> parts;
  if (config.quota > 0) {
    parts.push_back("one more core of quota buys " +
                    gain_text(scenario, scenario.with(&Config::quota, config.quota + 1)));
  } else {
    parts.push_back("one more core buys " + gain_text(scenario, scenario.with_more_cores(1)));
    if (const int lacking = cores_lacking(scenario); lacking > 1 && config.pin != Pin::stacked)
      parts.back() +=
          fmt::format(", and {} more buy {}", lacking, gain_text(scenario, scenario.with_more_cores(lacking)));
  }
  if (config.uses_links()) parts.push_back("double the lanes buys " + gain_text(scenario, scenario.widened(2, 2, 1)));
  const Remedy remedy = best_remedy(scenario, limit);
  if (!remedy.is_always_named && remedy.after.speed() >= scenario.speed() * (1 + least_difference))
    parts.push_back(remedy.what + " would buy " + gain_text(scenario, remedy.after));
  return fmt::format("with {}, {}.", name_of(config.wait), fmt::join(parts, "; "));
}

}  // namespace hostpace
