#include "commands/plan/ranking.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "commands/plan/sizing.hpp"
#include "findings/cause.hpp"
#include "output/result_views.hpp"

namespace hostpace {
namespace {

// The model cannot tell builds that are closer than this apart.
constexpr double least_lead = 1.02;
constexpr std::size_t most_situations_ranked = 6;

double speed_of(const CellResult* cell) { return (*cell)[Metric::steps_per_s].value; }

/// From the fastest down. Each group holds those that show no difference from its first.
template <class Item, class Speed>
std::vector<std::vector<Item>> ranks_by(std::vector<Item> items, Speed speed) {
  std::ranges::stable_sort(items, std::greater{}, speed);
  std::vector<std::vector<Item>> ranks;
  for (const Item& item : items) {
    if (ranks.empty() || speed(ranks.back().front()) > speed(item) * least_lead) ranks.emplace_back();
    ranks.back().push_back(item);
  }
  return ranks;
}

std::vector<CellGroup> ranks_of(const Situation& situation) {
  CellGroup cells = situation.on_build;
  std::erase(cells, nullptr);
  return ranks_by(std::move(cells), speed_of);
}

const Build& build_of(const Plan& plan, const CellResult* cell) { return plan.builds[plan.origin_of(*cell).build]; }

template <class Value>
bool alike(const CellGroup& cells, Value Config::* axis) {
  return std::ranges::all_of(cells, [&](const CellResult* cell) {
    return cell == nullptr || cell->config.*axis == (*std::ranges::find_if(cells, std::identity{}))->config.*axis;
  });
}

/// The build's name, and what else sets its row apart.
std::string row_name(const Plan& plan, const Situation& situation, const CellResult* cell) {
  std::string name = build_of(plan, cell).name;
  if (!alike(situation.on_build, &Config::gpus)) name += ", " + counted(cell->config.gpus, "GPU");
  if (!alike(situation.on_build, &Config::wait)) name += ", " + name_of(cell->config.wait);
  return name + (build_of(plan, cell).wrong_socket ? " (wrong socket)" : "");
}

std::string needs_of(const Plan& plan, const CellResult& cell) {
  const Scenario scenario = plan.scenario_of(cell);
  const std::string cores = cause_of(cell) == Cause::quota
                                ? fmt::format("a quota of {}", least_quota(scenario, most_speed))
                                : counted(fewest_cores(scenario, most_speed), "core");
  return cores + ", " + (cell.config.uses_links() ? to_text(lanes_needed(plan, cell)) : "any link");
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
  const auto ranks = ranks_of(situation);
  const CellResult* best = ranks.front().front();
  Table table{.columns = {{"#"},
                          {"box"},
                          {"steps/s", true},
                          {"range", true},
                          {"of best", true},
                          {"GPU busy", true},
                          {"limit"},
                          {"needs"},
                          {"next upgrade"}}};
  for (const CellGroup& rank : ranks) {
    const std::string place = fmt::format("{}{}", table.rows.size() + 1, rank.size() > 1 ? "=" : "");
    for (const CellResult* cell : rank) {
      const Estimate rate = rate_of(situation, *cell);
      const Upgrade upgrade = next_upgrade(plan.scenario_of(*cell), cause_of(*cell));
      table.rows.push_back({place, row_name(plan, situation, cell), rounded(rate.value),
                            fmt::format("{}-{}", rounded(rate.low), rounded(rate.high)),
                            percent(speed_of(cell) / speed_of(best)), percent((*cell)[Metric::gpu_busy].value),
                            name_of(cause_of(*cell)), needs_of(plan, *cell), upgrade.what + ": " + upgrade.gain});
    }
  }
  return {heading_of(situation, *best), std::move(table)};
}

Section side_by_side(const Plan& plan, std::span<const Situation> situations) {
  Table table{.columns = {{"situation"}}};
  for (const Build& build : plan.builds) table.columns.push_back({build.name, true});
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

Bars bars_of(const Plan& plan, const Situation& situation) {
  const auto ranks = ranks_of(situation);
  Bars bars{.title = heading_of(situation, *ranks.front().front()), .unit = "steps/s"};
  for (const CellGroup& rank : ranks) {
    for (const CellResult* cell : rank) {
      bars.bars.push_back({row_name(plan, situation, cell),
                           Source::predicted,
                           {{"steps/s", rate_of(situation, *cell)}},
                           "the limit is " + cause_text(cause_of(*cell)),
                           &rank == &ranks.front()});
    }
  }
  return bars;
}

/// What the step or the descriptions leave out, and that might have told apart two machines with the same card.
std::set<std::string> blind_spots(const Plan& plan, const CellGroup& tied) {
  std::set<std::string> spots;
  for (const CellResult* cell : tied) {
    const Build& build = build_of(plan, cell);
    const Config& step = cell->config;
    const auto is_twin = [&](const CellResult* other) {
      return build_of(plan, other).card == build.card && build_of(plan, other).box.name != build.box.name;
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
  for (const CellGroup& rank : ranks_of(situation)) {
    const std::size_t own_place = std::exchange(place, place + rank.size());
    if (rank.size() < 2) continue;
    const std::string names = rank.size() == 2 ? build_of(plan, rank[0]).name + " and " + build_of(plan, rank[1]).name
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

/// Each build's geometric mean over the situations that it shares with the others. Unset for one that has none.
std::vector<std::optional<double>> mean_speeds(const Plan& plan, std::span<const Situation> situations) {
  std::vector<bool> present(plan.builds.size());
  for (const CellResult& cell : plan.result.cells) {
    if (cell.has_figures()) present[plan.origin_of(cell).build] = true;
  }
  std::vector<std::vector<double>> speeds(plan.builds.size());
  for (const Situation& situation : situations) {
    if (std::ranges::count(situation.on_build, nullptr) > std::ranges::count(present, false)) continue;
    for (std::size_t build = 0; build < speeds.size(); ++build) {
      if (present[build]) speeds[build].push_back(speed_of(situation.on_build[build]));
    }
  }
  return mapped(speeds,
                [](const auto& own) { return own.empty() ? std::nullopt : std::optional{geometric_mean(own)}; });
}

/// Where a build's GPUs are least busy.
const Situation& worst_for(std::size_t build, std::span<const Situation> situations) {
  return *std::ranges::min_element(situations, {}, [&](const Situation& situation) {
    return situation.on_build[build] != nullptr ? (*situation.on_build[build])[Metric::gpu_busy].value : 2;
  });
}

const Situation& furthest_behind(std::size_t build, std::size_t best, std::span<const Situation> situations) {
  return *std::ranges::min_element(situations, {}, [&](const Situation& situation) {
    const CellResult* own = situation.on_build[build];
    const CellResult* other = situation.on_build[best];
    return own != nullptr && other != nullptr ? speed_of(own) / speed_of(other) : std::numeric_limits<double>::max();
  });
}

/// Doubt that two builds share moves both alike, and so says nothing against the lead of one. `exchanges` is the end
/// of their range that the leader's are given.
bool keeps_lead(const Plan& plan, const CellResult& ahead, const CellResult& behind, double Estimate::* exchanges) {
  const auto fixed = [](const Estimate& stretch, bool is_shared) {
    const double value = is_shared ? stretch.value : stretch.high;
    return Estimate{value, value, value};
  };
  const Build& own = build_of(plan, &ahead);
  const Build& other = build_of(plan, &behind);
  Box box = plan.scenario_of(ahead).box;
  box.kernel_stretch = fixed(box.kernel_stretch, own.card == other.card);
  box.host_stretch = fixed(box.host_stretch, own.cpu == other.cpu);
  box.end = exchanges;
  return predicted_cell(ahead.config, box, plan.costs)[Metric::steps_per_s].low > speed_of(&behind);
}

/// What could take a lead away, from the least to the most.
enum class Doubt { none, hosts, model };

Doubt doubt_about_lead(const Plan& plan, const CellResult* ahead, const CellResult* behind) {
  if (ahead == nullptr || behind == nullptr || !keeps_lead(plan, *ahead, *behind, &Estimate::value))
    return Doubt::model;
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

}  // namespace

Ranking ranking_of(const Plan& plan, std::span<const Situation> situations) {
  if (situations.size() > std::max(most_situations_ranked, plan.jobs.size())) return {{side_by_side(plan, situations)}};
  Ranking ranking{.chart = bars_of(plan, situations.front())};
  for (const Situation& situation : situations) ranking.tables.push_back(ranked_table(plan, situation));
  return ranking;
}

std::vector<Finding> ranking_findings(const Plan& plan, std::span<const Situation> situations) {
  const auto means = mean_speeds(plan, situations);
  std::vector<std::size_t> compared;
  for (std::size_t build = 0; build < means.size(); ++build) {
    if (means[build]) compared.push_back(build);
  }
  if (compared.size() < 2) return {};
  const auto mean_of = [&](std::size_t build) { return *means[build]; };
  const auto ranks = ranks_by(compared, mean_of);
  const auto names_of_rank = [&](const std::vector<std::size_t>& rank) {
    return in_words(mapped(rank, [&](std::size_t build) { return plan.builds[build].name; }));
  };
  const std::size_t best = ranks.front().front();
  const std::size_t last = ranks.back().back();
  const char* scope = situations.size() > 1 ? " on average" : "";

  const auto limit_on = [&](std::size_t build, const Situation& situation) {
    return cause_text(cause_of(*situation.on_build[build])) +
           (situations.size() > 1 ? " (" + situation.title + ")" : "");
  };
  const Situation& hardest = worst_for(best, situations);
  Finding verdict{.kind = "verdict", .cause = cause_of(*hardest.on_build[best])};
  if (ranks.size() == 1) {
    verdict.text =
        fmt::format("There is no difference between these boxes{}. The limit is {}.", scope, limit_on(best, hardest));
  } else {
    verdict.text = fmt::format(
        "The fastest{} {} {}{}, where the limit is {}. The slowest, {}, reaches {} of that, and its limit is {}.",
        scope, ranks.front().size() > 1 ? "are" : "is", names_of_rank(ranks.front()),
        ranks.front().size() > 1 ? ", with no difference between them" : "", limit_on(best, hardest),
        plan.builds[last].name, percent(mean_of(last) / mean_of(best)),
        limit_on(last, furthest_behind(last, best, situations)));
    const std::size_t second = ranks[1].front();
    const auto doubts = mapped(situations, [&](const Situation& situation) {
      return doubt_about_lead(plan, situation.on_build[best], situation.on_build[second]);
    });
    verdict.text += lead_remark(std::ranges::min(doubts), plan.builds[second].name);
  }
  std::vector findings{verdict};
  for (const Situation& situation : situations.first(std::min(situations.size(), most_situations_ranked))) {
    if (auto tie = tie_finding(plan, situation)) findings.push_back(std::move(*tie));
  }
  std::vector<std::string> parts;
  for (const std::size_t build : std::span{compared}.subspan(1)) {
    const double ratio = mean_of(build) / mean_of(compared.front());
    parts.push_back(plan.builds[build].name + " " +
                    (std::max(ratio, 1 / ratio) < least_lead ? "the same" : as_change(ratio)));
  }
  findings.push_back({.kind = "machines",
                      .text = fmt::format("Steps per second beside {}, each with its best wait{}: {}.",
                                          plan.builds[compared.front()].name, scope, fmt::join(parts, "; ")),
                      .weight = Weight::detail});
  return findings;
}

}  // namespace hostpace
