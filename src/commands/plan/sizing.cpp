#include "commands/plan/sizing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commands/plan/limits.hpp"
#include "findings/cause.hpp"
#include "findings/fixes.hpp"
#include "findings/wait_choice.hpp"

namespace hostpace {
namespace {

constexpr double nearly_all_speed = 0.99;
constexpr std::size_t most_situations_sized = 4;
constexpr std::size_t most_rows_sized = 40;
// Line coding takes 2% more of the later generations.
constexpr double same_link_rate = 0.98;

/// Unset unless loaders set the pace even on ample cores. The cores for those alone would not feed the cards.
std::optional<std::string> cores_for_enough_loaders(const Scenario& scenario) {
  if (scenario.config.loaders == 0) return std::nullopt;
  Scenario fed = scenario;
  while (fed.with_ample_cores().speed() < fed.with_more_loaders().with_ample_cores().speed() * most_speed)
    fed = fed.with_more_loaders();
  if (fed.config.loaders == scenario.config.loaders) return std::nullopt;
  return fmt::format("{} with {} loaders", counted(fewest_cores(fed, most_speed), "core"), fed.config.loaders);
}

/// For each card, to keep most of the speed that ample cores and a full link of its own give. It is of the generation
/// of the box's oldest slot, or of the next that can carry as much.
Link lanes_needed(const Plan& plan, const CellResult& cell) {
  const Scenario scenario = plan.scenario_of(cell);
  const cards::Spec* card = plan.build_of(cell).card;
  const Link own = card != nullptr ? card->link : scenario.box.routes.plain_link;
  const std::vector<Link> enough = narrowest_links(scenario.with_ample_cores().on_own_links(own), most_speed);
  if (enough.empty()) return own;
  Link link{own.generation, 1};
  for (const Link slot : links_in_use(scenario.box, cell.config.gpus))
    link.generation = std::min(link.generation, slot.generation);
  while (link != own && line_gbps(link) < line_gbps(enough.back()) * same_link_rate)
    link = link.lanes < own.lanes ? Link{link.generation, std::min(2 * link.lanes, own.lanes)}
                                  : Link{link.generation + 1, link.lanes};
  return link;
}

std::string cores_text(const CellGroup& cells, const Plan& plan) {
  const Box box = plan.scenario_of(*cells.front()).box;
  std::vector<double> full;
  for (const CellResult* cell : cells) full.push_back(plan.scenario_of(*cell).with_ample_cores().speed());
  std::vector<std::string> for_gpus;
  std::vector<std::string> for_load;
  for (const CellResult* cell : cells) {
    const Scenario scenario = plan.scenario_of(*cell);
    const std::string& wait = name_of(cell->config.wait);
    const double behind = 1 - full[for_gpus.size()] / std::ranges::max(full);
    const int most = fewest_cores(scenario, most_speed);
    const int nearly_all = fewest_cores(scenario, nearly_all_speed);
    for_gpus.push_back(
        fmt::format("{} with {}{}{}", counted(most, "core"), wait,
                    nearly_all > most ? fmt::format(" ({} for 99%)", nearly_all) : "",
                    behind > 1 - most_speed ? fmt::format(", which is {} slower", percent(behind)) : ""));
    if (cell->config.has_load())
      for_load.push_back(fmt::format("{} with {}", fewest_cores(scenario, most_speed, Keeping::gpus_and_load), wait));
  }
  const auto fed = cores_for_enough_loaders(plan.scenario_of(*cells[std::ranges::max_element(full) - full.begin()]));
  return fmt::format(
      "95% of full speed takes {}.{}{}{}", fmt::join(for_gpus, "; "),
      fed ? fmt::format(" The loaders then set the pace: feeding the cards takes {} a GPU.", *fed) : "",
      for_load.empty() ? "" : fmt::format(" For the load to keep 95% too, it takes {}.", fmt::join(for_load, "; ")),
      box.whole_cores && box.cpus > box.whole_cores
          ? fmt::format(" These are whole cores, {} their SMT siblings, and the box has {}.",
                        cells.front()->config.cores == box.cpus ? "with" : "without", *box.whole_cores)
          : "");
}

Finding quota_finding(const Scenario& scenario) {
  const Config& config = scenario.config;
  Finding finding{.text = fmt::format("with {}, 95% of the speed without a quota takes a quota of {}",
                                      name_of(config.wait), counted(least_quota(scenario, most_speed), "core"))};
  const auto load = most_load_under_quota(scenario, most_speed);
  if (!load || load == config.load) return {.text = finding.text + "."};
  if (load == 0) return {.text = finding.text + ", or running the busy threads outside the quota."};
  finding.text +=
      fmt::format(", or fewer busy threads: {} in place of {} fit the quota of {}.", *load, config.load, config.quota);
  return with_fix(finding, thread_pool_fix(*load));
}

std::string link_text(const Plan& plan, const CellResult& cell) {
  const Scenario scenario = plan.scenario_of(cell);
  const auto narrowest = [&](double share) {
    const auto links = narrowest_links(scenario, share);
    return links.empty() ? "its own" : joined(mapped(links, [](Link link) { return to_text(link); }), " or ");
  };
  const std::string most = narrowest(most_speed);
  const std::string nearly_all = narrowest(nearly_all_speed);
  std::string text =
      fmt::format("the narrowest link for each card that keeps 95% of this box's speed: {}; for 99%: {}.", most,
                  nearly_all == most ? "the same" : nearly_all);
  if (scenario.box.routes.slots.empty()) return text;
  const SharedLink* held = bottleneck_of(plan, cell);
  return fmt::format("{} That speed is held {} the job needs {}.", text,
                     held == nullptr ? "to the box's own cores, uplinks and memory. Without those limits"
                                     : "back by " + bottleneck_text(*held) +
                                           ", which wider slots do not relieve. On a box without that limit",
                     to_text(lanes_needed(plan, cell)));
}

}  // namespace

std::string needs_text(const Plan& plan, const CellResult& cell) {
  const Scenario scenario = plan.scenario_of(cell);
  const std::string cores =
      cause_of(cell) == Cause::quota
          ? fmt::format("a quota of {}", least_quota(scenario, most_speed))
          : cores_for_enough_loaders(scenario).value_or(counted(fewest_cores(scenario, most_speed), "core"));
  return cores + ", " + (cell.config.uses_links() ? to_text(lanes_needed(plan, cell)) : "any link");
}

std::vector<Finding> sizing_findings(const Comparable& sweep, const Plan& plan) {
  const Axis* wait = &axis_named("wait");
  const auto situations = sweep.groups({wait});
  const std::size_t count = std::min(situations.size(), most_situations_sized);
  std::vector<Finding> findings;
  std::set<std::pair<std::string, std::string>> said;
  for (std::size_t turn = 0; turn < count; ++turn) {
    const CellGroup& cells = situations[turn * (situations.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    const CellResult& best = *cells[choose_wait(candidates_of(cells)).best];
    const Scenario scenario = plan.scenario_of(best);
    const auto add = [&](const char* kind, const char* sized, std::string text, const std::string& fix = "") {
      const std::string situation = sweep.situation(best, {wait, &axis_named(sized)});
      if (!said.emplace(kind, situation).second) return;
      if (situation.empty()) text[0] = static_cast<char>(std::toupper(text[0]));
      findings.push_back(Comparable::finding(kind, cells, situation, text, fix));
      if (situations.size() > 1 && (turn > 0 || fix.empty())) findings.back().weight = Weight::detail;
    };
    add("limit", "wait", limit_text(plan, best));
    findings.back().cause = cause_of(best);
    if (best.config.quota > 0) {
      const Finding quota = quota_finding(scenario);
      add("least-quota", "wait", quota.text, quota.fix);
      if (turn == 0) findings.back().weight = Weight::usual;
    } else {
      add("fewest-cores", "cores", cores_text(cells, plan));
    }
    if (best.config.uses_links()) add("narrowest-link", "link", link_text(plan, best));
    add("upgrade", "wait", upgrade_text(plan, best));
  }
  if (count < situations.size()) {
    findings.push_back(Comparable::finding(
        "sized-some", sweep.cells, "",
        fmt::format("Cores and links were sized for {} of {} situations; give fewer values to size another.", count,
                    situations.size())));
    findings.back().weight = Weight::detail;
  }
  return findings;
}

Section sizing_table(const CellGroup& cells, const Plan& plan) {
  const Comparable sweep{cells};
  const Axis* wait = &axis_named("wait");
  const Axis* cores = &axis_named("cores");
  // Under a quota, more cores buy nothing.
  const auto has_quota = [](const CellResult* cell) { return cell->config.quota > 0; };
  if (sweep.groups({wait}).size() < 2 || std::ranges::all_of(cells, has_quota)) return {};
  auto groups = sweep.groups({wait, cores});
  const std::string& name = cells.front()->sweep;
  Section section{fmt::format(
      "{}The fewest cores that keep 95% of each wait's full speed (predicted){}", name.empty() ? "" : "[" + name + "] ",
      groups.size() > most_rows_sized ? fmt::format(", in {} of {} situations", most_rows_sized, groups.size()) : "")};
  groups.resize(std::min(groups.size(), most_rows_sized));
  auto shown = sweep.varying;
  std::erase_if(shown, [&](const Axis* axis) { return axis == wait || axis == cores; });
  const auto waits = mapped<std::set>(sweep.cells, [](const CellResult* cell) { return cell->config.wait; });

  Table& table = section.table;
  for (const Axis* axis : shown) table.columns.push_back({axis->name});
  for (const WaitMode mode : waits) table.columns.push_back({name_of(mode), true});
  for (const CellGroup& group : groups) {
    auto& row = table.rows.emplace_back();
    for (const Axis* axis : shown) row.push_back(axis->text(group.front()->config));
    for (const WaitMode mode : waits) {
      const auto cell = std::ranges::find(group, mode, [](const CellResult* each) { return each->config.wait; });
      row.push_back(cell == group.end() ? "-" : std::to_string(fewest_cores(plan.scenario_of(**cell), most_speed)));
    }
  }
  return section;
}

std::optional<Finding> slot_finding(const Topology& topology, const Routes& routes) {
  const auto differ = [](const Route& a, const Route& b) { return a.own_gbps != b.own_gbps || a.shared != b.shared; };
  if (std::ranges::adjacent_find(routes.slots, differ) == routes.slots.end()) return std::nullopt;
  std::vector<int> users(routes.links.size());
  std::vector<std::string> order;
  for (const Route& slot : routes.slots) {
    double share = slot.own_gbps;
    routes.for_each_crossed(order.size(), false, [&](std::size_t link) {
      share = std::min(share, routes.links[link].gbps / ++users[link]);
    });
    const Gpu& gpu = topology.gpus[slot.gpu];
    order.push_back(fmt::format("{} ({})", gpu.number ? fmt::format("GPU{}", *gpu.number) : gpu.bus_id.value_or("GPU"),
                                rounded(share)));
  }
  return Finding{"slot-order",
                 fmt::format("Fill the slots of {} in this order, as the plan did. Each figure is the GB/s that a card "
                             "copies at while those before it copy too: {}.",
                             topology.name, fmt::join(order, ", "))};
}

}  // namespace hostpace
