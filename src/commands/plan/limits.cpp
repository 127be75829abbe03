#include "commands/plan/limits.hpp"

#include <algorithm>

#include "findings/cause.hpp"
#include "findings/findings.hpp"

namespace hostpace {
namespace {

// Wide enough that copies take no time worth counting.
constexpr double unlimited = 1000;

/// The speeds with no limit to each card's own link, and with none to those that they share.
std::pair<double, double> speeds_if_widened(const Scenario& scenario) {
  return {scenario.widened(unlimited, 1, 1).speed(), scenario.widened(1, unlimited, unlimited).speed()};
}

bool is_held_by_staging(const Scenario& scenario) {
  const auto [own, shared] = speeds_if_widened(scenario);
  return scenario.with(&Config::host_memory, HostMemory::pinned).speed() >
         std::max(own, shared) * (1 + least_difference);
}

std::optional<std::size_t> bottleneck_of_copies(const Scenario& scenario) {
  const std::vector<double> use = scenario.prediction().link_use;
  const auto [own, shared] = speeds_if_widened(scenario);
  if (use.empty() || shared <= own * (1 + least_difference) || is_held_by_staging(scenario)) return std::nullopt;
  return std::ranges::max_element(use) - use.begin();
}

std::optional<std::size_t> bottleneck_of_exchanges(const Scenario& scenario) {
  if (!scenario.config.has_exchanges()) return std::nullopt;
  // Small exchanges are mostly latency, which no wider link shortens.
  const double now = 1 / scenario.speed();
  const double on_wires = now - 1 / scenario.widened(unlimited, unlimited, unlimited).speed();
  const double in_all = now - 1 / scenario.with(&Config::all_reduce, {}).speed();
  return 2 * on_wires > in_all ? ring_in(scenario.box, scenario.config).bottleneck : std::nullopt;
}

const char* short_name(SharedLink::Kind kind) {
  switch (kind) {
    case SharedLink::Kind::uplink:
      return "uplink";
    case SharedLink::Kind::socket_link:
      return "sockets";
    case SharedLink::Kind::memory:
      break;
  }
  return "memory";
}

}  // namespace

const SharedLink* bottleneck_of(const Plan& plan, const CellResult& cell) {
  const Cause cause = cause_of(cell);
  if (cause != Cause::copies && cause != Cause::peers) return nullptr;
  const Scenario scenario = plan.scenario_of(cell).with_ample_cores();
  const auto place = cause == Cause::copies ? bottleneck_of_copies(scenario) : bottleneck_of_exchanges(scenario);
  return place ? &plan.origin_of(cell).box->routes.links[*place] : nullptr;
}

std::string bottleneck_text(const SharedLink& link) {
  return link.kind == SharedLink::Kind::memory ? "the host's memory bandwidth" : link.name;
}

std::string limit_name(const Plan& plan, const CellResult& cell) {
  const SharedLink* link = bottleneck_of(plan, cell);
  return name_of(cause_of(cell)) + (link != nullptr ? fmt::format(" ({})", short_name(link->kind)) : "");
}

std::string held_back_text(const Plan& plan, const CellResult& cell) {
  const SharedLink* link = bottleneck_of(plan, cell);
  return link != nullptr ? ", held back by " + bottleneck_text(*link) : "";
}

std::string limit_text(const Plan& plan, const CellResult& cell) {
  const Cause cause = cause_of(cell);
  std::string text = fmt::format("with {}, the GPUs are {} busy, and the limit is {}{}", name_of(cell.config.wait),
                                 percent(cell[Metric::gpu_busy].value), cause_text(cause), held_back_text(plan, cell));
  if (cause == Cause::gpu) return text + ".";
  const bool is_confined = cause == Cause::cores && cell.config.threads > 1 && cell.config.pins_to_cores();
  if (is_confined) text += ", as each GPU's threads are pinned to one";
  if (cause == Cause::copies) {
    const Scenario scenario = plan.scenario_of(cell).with_ample_cores();
    if (const auto place = bottleneck_of_copies(scenario)) {
      text += fmt::format(", which is in use {} of the time", percent(scenario.prediction().link_use[*place]));
    } else {
      text += is_held_by_staging(scenario) ? ", as the CPU stages pageable memory" : ", over each card's link";
    }
  }
  return fmt::format("{}. That takes {} of their time.", text, percent(cell.losses.at(cause)));
}

}  // namespace hostpace
