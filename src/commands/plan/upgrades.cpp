#include "commands/plan/upgrades.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "commands/plan/limits.hpp"
#include "findings/cause.hpp"
#include "findings/findings.hpp"
#include "parts/fitting.hpp"

namespace hostpace {
namespace {

// About one step up a maker's range.
constexpr double better_part = 1.25;
constexpr double least_useful_gain = 1.05;
// CPUs' scores tell them apart to about a twentieth.
constexpr double cpu_grades = 20;
constexpr const char* elsewhere = " (another platform)";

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

Remedy with_pin(const Scenario& scenario, Pin pin) {
  return {"--pin " + name_of(pin), scenario.with(&Config::pin, pin)};
}

Remedy more_loaders(const Scenario& scenario) {
  const Scenario after = scenario.with_more_loaders();
  return {fmt::format("{} loaders a GPU", after.config.loaders), after};
}

Remedy faster_card(const Scenario& scenario) {
  return {fmt::format("a {} faster card", percent(better_part - 1)), scenario.with_faster_card(better_part)};
}

/// `second` must start from what `first` leaves.
Remedy both(const Remedy& first, const Remedy& second) { return {first.what + " and " + second.what, second.after}; }

/// What can be bought or set for one cell's box.
class Remedies {
 public:
  Remedies(const Plan& plan, const CellResult& cell)
      : build_(plan.build_of(cell)),
        known_cpus_(plan.known_cpus),
        scenario_(plan.scenario_of(cell)),
        limit_(cause_of(cell)),
        bottleneck_(bottleneck_of(plan, cell)) {}

  /// The plainest come first. There may be none for what is not the cell's limit.
  [[nodiscard]] std::vector<Remedy> of(Cause cause) const {
    const Config& config = scenario_.config;
    switch (cause) {
      case Cause::gpu:
        break;
      case Cause::launching:
      case Cause::waiting:
        return for_launching();
      case Cause::loaders:
      case Cause::storage:
        return for_loaders();
      case Cause::peers:
        return for_exchanges();
      case Cause::copies:
        return for_copies();
      case Cause::quota: {
        if (config.quota == 0) return {};
        const int quota = least_quota(scenario_, most_speed);
        return {
            {fmt::format("a quota of {}", quota), scenario_.with(&Config::quota, quota), quota == config.quota + 1}};
      }
      case Cause::cores:
      case Cause::neighbours:
        if (!config.pins_to_cores()) return {more_cores(scenario_)};
        return {more_cores(scenario_), with_pin(scenario_, config.threads > 1 ? Pin::none : Pin::core)};
    }
    return {faster_card(scenario_)};
  }

  [[nodiscard]] Remedy best() const {
    std::optional<Remedy> best;
    double best_speed = 0;
    const auto weigh = [&](Cause cause) {
      for (Remedy& remedy : of(cause)) {
        const double speed = remedy.after.speed();
        if (speed <= best_speed * (1 + least_difference)) continue;
        best = std::move(remedy);
        best_speed = speed;
      }
    };
    const double useful = scenario_.speed() * least_useful_gain;
    weigh(limit_);
    // Another cause may take more of the GPUs' time, and yet be harder to relieve.
    if (limit_ != Cause::cores && cores_lacking(scenario_) > 0) weigh(Cause::cores);
    if (best_speed < useful) {
      for (const Cause other :
           {Cause::gpu, Cause::quota, Cause::cores, Cause::loaders, Cause::peers, Cause::copies, Cause::launching}) {
        if (other != limit_) weigh(other);
      }
    }
    if (best_speed < useful) {
      for (Remedy& remedy : fed_cards()) {
        if (remedy.after.speed() > useful) return std::move(remedy);
      }
    }
    return best.value_or(Remedy{});
  }

  /// Whether the box has so many more cores, or takes a CPU that has. That is assumed where its CPU is unknown.
  [[nodiscard]] bool has_room_for(int more) const {
    const int all = scenario_.whole_cores() + more;
    return build_.cpu == nullptr || all <= scenario_.box.whole_cores || fastest_cpu(all, true) > 0;
  }

 private:
  /// The speed of the fastest known CPU that gives the box so many cores, or 0. The box's CPU must be known.
  [[nodiscard]] double fastest_cpu(int cores, bool in_its_socket) const {
    double speed = 0;
    for (const cards::Processor& cpu : known_cpus_) {
      if (cpu.cores * build_.sockets() < cores) continue;
      if (!in_its_socket || build_.cpu->socket.empty() || cards::same_socket(cpu.socket, build_.cpu->socket))
        speed = std::max(speed, cpu.speed);
    }
    return speed;
  }

  [[nodiscard]] Remedy more_cores(const Scenario& scenario) const {
    const int more = std::max(cores_lacking(scenario), 1);
    return {counted(more, "more core") + (has_room_for(more) ? "" : elsewhere), scenario.with_more_cores(more),
            scenario.config.quota == 0};
  }

  /// As much faster as one can be had, up to a step. Unset if none can.
  [[nodiscard]] std::optional<Remedy> faster_cpu() const {
    const int cores = std::min(scenario_.whole_cores(), scenario_.with_ample_cores().config.cores);
    for (const bool in_its_socket : {true, false}) {
      const double most = build_.cpu != nullptr ? fastest_cpu(cores, in_its_socket) / build_.cpu->speed : better_part;
      const double gain = std::floor((std::min(most, better_part) - 1) * cpu_grades) / cpu_grades;
      if (gain <= 0) continue;
      return Remedy{fmt::format("a {:.0f}% faster CPU{}", 100 * gain, in_its_socket ? "" : elsewhere),
                    scenario_.with_faster_cpu(1 + gain)};
    }
    return std::nullopt;
  }

  [[nodiscard]] Remedy more_lanes() const {
    const Config& config = scenario_.config;
    const auto links = config.link ? std::vector{*config.link} : links_in_use(scenario_.box, config.gpus);
    const int widest = build_.card != nullptr ? build_.card->link.lanes : most_lanes;
    const bool has_all = bottleneck_ == nullptr && !links.empty() &&
                         std::ranges::all_of(links, [&](Link link) { return link.lanes >= widest; });
    return {has_all ? "the next PCIe generation" : "twice the lanes", scenario_.widened(2, 2, 1), true};
  }

  /// Adds the remedy with the cores that it lacks, if it lacks any.
  void add_with_cores(std::vector<Remedy>& remedies, const Remedy& remedy) const {
    if (cores_lacking(remedy.after) > 0) remedies.push_back(both(remedy, more_cores(remedy.after)));
  }

  /// A faster card with what it takes to feed it, as the cores and the loaders may be at their limits too.
  [[nodiscard]] std::vector<Remedy> fed_cards() const {
    const Remedy card = faster_card(scenario_);
    std::vector<Remedy> remedies;
    add_with_cores(remedies, card);
    if (!has_loading()) return remedies;
    const Remedy loaded = both(card, more_loaders(card.after));
    remedies.push_back(loaded);
    add_with_cores(remedies, loaded);
    return remedies;
  }

  [[nodiscard]] bool has_loading() const { return scenario_.config.loader_work + scenario_.config.loader_wait > 0s; }

  [[nodiscard]] std::vector<Remedy> for_launching() const {
    const Config& config = scenario_.config;
    std::vector<Remedy> remedies;
    if (auto cpu = faster_cpu()) remedies.push_back(std::move(*cpu));
    if (!config.graphs && config.depth > 1) remedies.push_back({"CUDA graphs", scenario_.with(&Config::graphs, true)});
    if (traits_of(config.wait).blocks)
      remedies.push_back({"--wait spin", scenario_.with(&Config::wait, WaitMode::spin)});
    if (config.lock_factor() > 1 || (config.spreads_threads() && config.passes_lock()))
      remedies.push_back(with_pin(scenario_, Pin::core));
    return remedies;
  }

  [[nodiscard]] std::vector<Remedy> for_loaders() const {
    if (!has_loading()) return {};
    const Remedy more = more_loaders(scenario_);
    std::vector remedies{more, more_cores(scenario_)};
    if (!scenario_.box.cpus) add_with_cores(remedies, more);
    return remedies;
  }

  [[nodiscard]] std::vector<Remedy> for_links() const {
    std::vector remedies{more_lanes()};
    if (bottleneck_ != nullptr && bottleneck_->kind == SharedLink::Kind::memory)
      remedies.push_back({"twice the memory bandwidth", scenario_.widened(1, 1, 2)});
    return remedies;
  }

  [[nodiscard]] std::vector<Remedy> for_copies() const {
    const Config& config = scenario_.config;
    std::vector remedies = for_links();
    remedies.push_back({"pinned memory", scenario_.with(&Config::host_memory, HostMemory::pinned)});
    if (config.has_copies() && !config.has_exchanges())
      remedies.push_back({"overlapped copies", scenario_.with(&Config::overlap, true)});
    return remedies;
  }

  [[nodiscard]] std::vector<Remedy> for_exchanges() const {
    std::vector remedies = for_links();
    if (!scenario_.config.has_exchanges()) return remedies;
    const cards::Spec* card = build_.card;
    const Ring::Path path = ring_in(scenario_.box, scenario_.config).path;
    // Bridged pairs do not help a larger ring.
    if (path != Ring::Path::nvlink && scenario_.config.gpus == 2 && card != nullptr && card->nvlink_gbps > 0 &&
        !card->comes_on_board())
      remedies.push_back({"an NVLink bridge", scenario_.with_bridge()});
    if (path == Ring::Path::host) {
      remedies.push_back(
          {card != nullptr && !card->p2p ? "cards with peer access" : "peer access", scenario_.with_peer_access()});
    }
    return remedies;
  }

  const Build& build_;
  std::span<const cards::Processor> known_cpus_;
  Scenario scenario_;
  Cause limit_;
  const SharedLink* bottleneck_;
};

}  // namespace

Upgrade next_upgrade(const Plan& plan, const CellResult& cell) {
  const Remedy remedy = Remedies{plan, cell}.best();
  return {remedy.what, gain_text(plan.scenario_of(cell), remedy.after)};
}

std::string upgrade_text(const Plan& plan, const CellResult& cell) {
  const Scenario scenario = plan.scenario_of(cell);
  const Remedies remedies{plan, cell};
  const Config& config = scenario.config;
  std::vector<std::string> parts;
  if (config.quota > 0) {
    parts.push_back("one more core of quota buys " +
                    gain_text(scenario, scenario.with(&Config::quota, config.quota + 1)));
  } else {
    parts.push_back("one more core buys " + gain_text(scenario, scenario.with_more_cores(1)));
    const int lacking = cores_lacking(scenario);
    if (lacking > 1 && config.pin != Pin::stacked)
      parts.back() +=
          fmt::format(", and {} more buy {}", lacking, gain_text(scenario, scenario.with_more_cores(lacking)));
    if (lacking > 0 && !remedies.has_room_for(lacking)) parts.back() += elsewhere;
  }
  if (config.uses_links()) parts.push_back("double the lanes buys " + gain_text(scenario, scenario.widened(2, 2, 1)));
  const auto add = [&](const Remedy& remedy, double least_gain) {
    if (!remedy.is_always_named && remedy.after.speed() >= scenario.speed() * least_gain)
      parts.push_back(remedy.what + " would buy " + gain_text(scenario, remedy.after));
  };
  const Remedy best = remedies.best();
  add(best, 1 + least_difference);
  // The best may be a change to the program, which not every buyer can make.
  for (const Remedy& other : remedies.of(cause_of(cell))) {
    if (other.what != best.what) add(other, least_useful_gain);
  }
  return fmt::format("with {}, {}.", name_of(config.wait), fmt::join(parts, "; "));
}

}  // namespace hostpace
