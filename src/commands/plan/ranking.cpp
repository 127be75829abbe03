#include "commands/plan/ranking.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "commands/plan/limits.hpp"
#include "commands/plan/order.hpp"
#include "commands/plan/sizing.hpp"
#include "findings/cause.hpp"
#include "output/result_views.hpp"

namespace hostpace {
namespace {

constexpr std::size_t most_situations_ranked = 6;

std::string fit_mark(const Build& build) { return build.wrong_socket ? " (wrong socket)" : ""; }
std::string marked_name(const Build& build) { return build.name + fit_mark(build); }

template <class Value>
bool alike(const CellGroup& cells, Value Config::* axis) {
  return std::ranges::all_of(cells, [&](const CellResult* cell) {
    return cell == nullptr || cell->config.*axis == (*std::ranges::find_if(cells, std::identity{}))->config.*axis;
  });
}

/// The build's name, and what else sets its row apart.
std::string row_name(const Plan& plan, const Situation& situation, const CellResult* cell) {
  std::string name = plan.build_of(*cell).name;
  if (!alike(situation.on_build, &Config::gpus)) name += ", " + counted(cell->config.gpus, "GPU");
  if (!alike(situation.on_build, &Config::wait)) name += ", " + name_of(cell->config.wait);
  return name + fit_mark(plan.build_of(*cell));
}

/// GPUs in lockstep make one job, whose rate can be compared between builds that have as many.
bool has_own_rate(const Situation& situation, const CellResult& cell) {
  return cell.config.in_lockstep() && alike(situation.on_build, &Config::gpus);
}

Estimate rate_of(const Situation& situation, const CellResult& cell) {
  return cell[has_own_rate(situation, cell) ? Metric::slowest_steps_per_s : Metric::steps_per_s];
}

std::string heading_of(const Situation& situation, const CellResult& best) {
  const bool title_has_gpus = situation.title.find(fmt::format("gpus {}", best.config.gpus)) != std::string::npos;
  std::vector parts{
      situation.title,
      alike(situation.on_build, &Config::gpus) && !title_has_gpus ? counted(best.config.gpus, "GPU") : std::string{},
      alike(situation.on_build, &Config::wait) ? "wait " + name_of(best.config.wait) : std::string{}};
  std::erase(parts, "");
  return fmt::format("{}{}{}", fmt::join(parts, ", "), parts.empty() ? "" : ": ",
                     has_own_rate(situation, best) ? "the job's own steps a second" : "steps a second of all GPUs");
}

Section ranked_table(const Plan& plan, const Situation& situation) {
  const Order order = order_of(plan, situation);
  const CellResult* best = order.ranks.front().front();
  Table table{.columns = {{"#"},
                          {"box"},
                          {"steps/s", true},
                          {"range", true},
                          {"of best", true},
                          {"GPU busy", true},
                          {"limit"},
                          {"needs"},
                          {"next upgrade"}}};
  const auto add_rows = [&](const std::string& place, const CellGroup& cells) {
    for (const CellResult* cell : cells) {
      const Estimate rate = rate_of(situation, *cell);
      const Upgrade upgrade = next_upgrade(plan, *cell);
      table.rows.push_back({place, row_name(plan, situation, cell), rounded(rate.value),
                            fmt::format("{}-{}", rounded(rate.low), rounded(rate.high)),
                            percent(speed_of(cell) / speed_of(best)), percent((*cell)[Metric::gpu_busy].value),
                            limit_name(plan, *cell), needs_text(plan, *cell), upgrade.what + ": " + upgrade.gain});
    }
  };
  for (const CellGroup& rank : order.ranks)
    add_rows(fmt::format("{}{}", table.rows.size() + 1, rank.size() > 1 ? "=" : ""), rank);
  add_rows("-", order.unranked);
  return {heading_of(situation, *best), std::move(table)};
}

Section side_by_side(const Plan& plan, std::span<const Situation> situations) {
  Table table{.columns = {{"situation"}}};
  for (const Build& build : plan.builds) table.columns.push_back({marked_name(build), true});
  for (const Situation& situation : situations) {
    auto& row = table.rows.emplace_back(std::vector{situation.title});
    for (const CellResult* cell : situation.on_build) {
      row.push_back(cell == nullptr ? "-"
                                    : fmt::format("{}, {} busy", with_interval((*cell)[Metric::steps_per_s]),
                                                  percent((*cell)[Metric::gpu_busy].value)));
    }
  }
  return {"Steps a second of all GPUs, and GPU busy, each with its best wait", std::move(table)};
}

/// Only the chart that stands for the verdict has stars, so that they go to the boxes that it names.
Bars bars_of(const Plan& plan, const Situation& situation, bool has_stars) {
  const Order order = order_of(plan, situation);
  Bars bars{.title = heading_of(situation, *order.ranks.front().front()), .unit = "steps/s"};
  const auto add_bars = [&](const CellGroup& cells) {
    for (const CellResult* cell : cells) {
      bars.bars.push_back({row_name(plan, situation, cell),
                           Source::predicted,
                           {{"steps/s", rate_of(situation, *cell)}},
                           "the limit is " + cause_text(cause_of(*cell)) + held_back_text(plan, *cell),
                           has_stars && &cells == &order.ranks.front()});
    }
  };
  std::ranges::for_each(order.ranks, add_bars);
  add_bars(order.unranked);
  return bars;
}

Bars bars_of(const Plan& plan, const Average& average) {
  Bars bars{.title = "Speed on average, over " + counted(std::ssize(average.shared), "situation"),
            .unit = "% of the fastest"};
  const double fastest = average.speeds.at(average.ranks.front().front());
  for (const auto& rank : average.ranks) {
    for (const std::size_t build : rank) {
      bars.bars.push_back({.name = marked_name(plan.builds[build]),
                           .source = Source::predicted,
                           .parts = {{"speed", {100 * average.speeds.at(build) / fastest}}},
                           .winner = &rank == &average.ranks.front()});
    }
  }
  return bars;
}

/// What the step or the descriptions leave out, and that might have told apart two machines with the same card.
std::set<std::string> blind_spots(const Plan& plan, const CellGroup& tied) {
  std::set<std::string> spots;
  for (const CellResult* cell : tied) {
    const Build& build = plan.build_of(*cell);
    const Config& step = cell->config;
    const auto is_twin = [&](const CellResult* other) {
      return plan.build_of(*other).card == build.card && plan.build_of(*other).box.name != build.box.name;
    };
    if (std::ranges::none_of(tied, is_twin)) continue;
    if (!step.uses_links()) spots.emplace("the step has no copies or exchanges, so lanes do not count");
    if (step.uses_links() && !build.box.routes.assumptions.empty()) spots.emplace("some links' rates were assumed");
    if (step.loader_work == 0s && step.load == 0) spots.emplace("the step has no loaders to use more cores");
    if (build.cpu == nullptr) spots.emplace("a machine that names no known CPU is taken to have the step's own");
  }
  return spots;
}

/// One for each situation that has ties.
std::optional<Finding> tie_finding(const Plan& plan, const Situation& situation) {
  std::vector<std::string> ties;
  std::set<std::string> spots;
  std::size_t place = 1;
  const Order order = order_of(plan, situation);
  for (const CellGroup& rank : order.ranks) {
    const std::size_t own_place = std::exchange(place, place + rank.size());
    if (rank.size() < 2) continue;
    const std::string names = rank.size() == 2 ? plan.build_of(*rank[0]).name + " and " + plan.build_of(*rank[1]).name
                                               : fmt::format("the {} boxes ranked {}=", rank.size(), own_place);
    const Cause cause = cause_of(*rank.front());
    const bool one_cause = std::ranges::all_of(rank, [&](const CellResult* cell) { return cause_of(*cell) == cause; });
    ties.push_back(one_cause ? fmt::format("{} (the limit is {})", names, cause_text(cause)) : names);
    spots.merge(blind_spots(plan, rank));
  }
  if (ties.empty()) return std::nullopt;
  const std::string start = situation.title.empty() ? "There" : "For " + situation.title + ", there";
  return Finding{"tie", fmt::format("{} is no difference between {}.{}", start, fmt::join(ties, ", or between "),
                                    spots.empty() ? "" : fmt::format(" Note that {}.", fmt::join(spots, "; ")))};
}

/// Where a build's GPUs are least busy.
const Situation& worst_for(std::size_t build, std::span<const Situation> situations) {
  return *std::ranges::min_element(
      situations, {}, [&](const Situation& situation) { return (*situation.on_build[build])[Metric::gpu_busy].value; });
}

const Situation& furthest_behind(std::size_t build, std::size_t best, std::span<const Situation> situations) {
  return *std::ranges::min_element(situations, {}, [&](const Situation& situation) {
    return speed_of(situation.on_build[build]) / speed_of(situation.on_build[best]);
  });
}

/// Doubt that two builds share moves both alike, and so says nothing against the lead of one. `exchanges` is the end
/// of their range that the leader's are given.
bool keeps_lead(const Plan& plan, const CellResult& ahead, const CellResult& behind, double Estimate::* exchanges) {
  const auto fixed = [](const Estimate& stretch, bool is_shared) {
    const double value = is_shared ? stretch.value : stretch.high;
    return Estimate{value, value, value};
  };
  const Build& own = plan.build_of(ahead);
  const Build& other = plan.build_of(behind);
  Box box = plan.scenario_of(ahead).box;
  box.kernel_stretch = fixed(box.kernel_stretch, own.card == other.card);
  box.host_stretch = fixed(box.host_stretch, own.cpu == other.cpu);
  box.end = exchanges;
  return predicted_cell(ahead.config, box, plan.costs)[Metric::steps_per_s].low > speed_of(&behind);
}

/// What could take a lead away, from the least to the most.
enum class Doubt { none, hosts, model };

Doubt doubt_about_lead(const Plan& plan, const CellResult* ahead, const CellResult* behind) {
  if (!keeps_lead(plan, *ahead, *behind, &Estimate::value)) return Doubt::model;
  const bool rests_on_exchanges = cause_of(*ahead) == Cause::peers || cause_of(*behind) == Cause::peers;
  if (!rests_on_exchanges || keeps_lead(plan, *ahead, *behind, &Estimate::high)) return Doubt::none;
  const Box& own = *plan.origin_of(*ahead).box;
  const Box& other = *plan.origin_of(*behind).box;
  if (ring_in(own, ahead->config).path != ring_in(other, behind->config).path) return Doubt::model;
  return own.name == other.name ? Doubt::none : Doubt::hosts;
}

std::string lead_remark(Doubt doubt, const std::string& second) {
  switch (doubt) {
    case Doubt::none:
      break;
    case Doubt::hosts:
      return fmt::format(
          " The lead over {} holds if both hosts are equally good at exchanges; public results differ widely between "
          "hosts.",
          second);
    case Doubt::model:
      return fmt::format(" The lead over {} is within the model's error.", second);
  }
  return "";
}

/// Which situations the average does not cover, who cannot run them, and who is fastest in the last.
std::string left_out_remark(const Plan& plan, const Average& average) {
  const auto& left_out = average.left_out;
  if (left_out.empty()) return "";
  std::vector<std::string> unable;
  for (const auto& entry : average.speeds) {
    if (std::ranges::any_of(left_out, [&](const Situation& each) { return each.on_build[entry.first] == nullptr; }))
      unable.push_back(plan.builds[entry.first].name);
  }
  const Order order = order_of(plan, left_out.back());
  const auto leaders =
      mapped(order.ranks.front(), [&](const CellResult* cell) { return marked_name(plan.build_of(*cell)); });
  return fmt::format(" That leaves out {} of {} situations, which {} cannot run. For {}, the fastest {} {}.",
                     left_out.size(), left_out.size() + average.shared.size(), joined(unable, " or "),
                     left_out.back().title, leaders.size() > 1 ? "are" : "is", in_words(leaders));
}

Finding verdict_of(const Plan& plan, const Average& average, const char* scope) {
  const auto& ranks = average.ranks;
  const auto name_at = [&](std::size_t build) { return marked_name(plan.builds[build]); };
  const std::size_t best = ranks.front().front();
  const std::size_t last = ranks.back().back();
  const auto limit_on = [&](std::size_t build, const Situation& situation) {
    const CellResult& cell = *situation.on_build[build];
    const bool is_one_of_several = average.shared.size() + average.left_out.size() > 1;
    return cause_text(cause_of(cell)) + (is_one_of_several ? " (" + situation.title + ")" : "") +
           held_back_text(plan, cell);
  };
  const bool omits_misfits = !plan.builds[best].wrong_socket && std::ranges::any_of(plan.builds, [](const Build& each) {
    return each.wrong_socket.has_value();
  });
  const Situation& hardest = worst_for(best, average.shared);
  Finding verdict{.kind = "verdict", .cause = cause_of(*hardest.on_build[best])};
  if (best == last) {
    verdict.text = fmt::format("The only box here that can be built and run is {}, where the limit is {}.",
                               name_at(best), limit_on(best, hardest));
  } else if (ranks.size() == 1) {
    verdict.text =
        fmt::format("There is no difference between {}{}. The limit is {}.",
                    omits_misfits ? "the boxes that can be built" : "these boxes", scope, limit_on(best, hardest));
  } else {
    verdict.text = fmt::format(
        "{} fastest{} {} {}{}, where the limit is {}. The slowest, {}, reaches {} of that, and its limit is {}.",
        omits_misfits ? "Of the boxes that can be built, the" : "The", scope, ranks.front().size() > 1 ? "are" : "is",
        in_words(mapped(ranks.front(), name_at)), ranks.front().size() > 1 ? ", with no difference between them" : "",
        limit_on(best, hardest), name_at(last), percent(average.speeds.at(last) / average.speeds.at(best)),
        limit_on(last, furthest_behind(last, best, average.shared)));
    const std::size_t second = ranks[1].front();
    const auto doubts = mapped(average.shared, [&](const Situation& situation) {
      return doubt_about_lead(plan, situation.on_build[best], situation.on_build[second]);
    });
    verdict.text += lead_remark(std::ranges::min(doubts), plan.builds[second].name);
  }
  verdict.text += left_out_remark(plan, average);
  return verdict;
}

}  // namespace

Ranking ranking_of(const Plan& plan, std::span<const Situation> situations) {
  Ranking ranking;
  const auto average = situations.size() > 1 ? average_of(plan, situations) : std::nullopt;
  if (average) ranking.charts.push_back(bars_of(plan, *average));
  if (situations.size() > std::max(most_situations_ranked, plan.jobs.size())) {
    ranking.tables.push_back(side_by_side(plan, situations));
    return ranking;
  }
  for (const Situation& situation : situations) {
    ranking.tables.push_back(ranked_table(plan, situation));
    ranking.charts.push_back(bars_of(plan, situation, situations.size() == 1));
  }
  return ranking;
}

std::vector<Finding> ranking_findings(const Plan& plan, std::span<const Situation> situations) {
  const auto average = average_of(plan, situations);
  if (!average) return {};
  const char* scope = situations.size() > 1 ? " on average" : "";
  std::vector findings{verdict_of(plan, *average, scope)};
  for (const Situation& situation : situations.first(std::min(situations.size(), most_situations_ranked))) {
    if (auto tie = tie_finding(plan, situation)) findings.push_back(std::move(*tie));
  }
  const auto [first, first_speed] = *average->speeds.begin();
  std::vector<std::string> parts;
  for (const auto& [build, speed] : average->speeds) {
    if (build == first) continue;
    const double ratio = speed / first_speed;
    parts.push_back(plan.builds[build].name + " " +
                    (std::max(ratio, 1 / ratio) < least_lead ? "the same" : as_change(ratio)));
  }
  if (parts.empty()) return findings;
  findings.push_back({.kind = "machines",
                      .text = fmt::format("Steps per second beside {}, each with its best wait{}: {}.",
                                          plan.builds[first].name, scope, fmt::join(parts, "; ")),
                      .weight = Weight::detail});
  return findings;
}

}  // namespace hostpace
