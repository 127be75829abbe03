#include "commands/plan/order.hpp"

#include <algorithm>

namespace hostpace {
namespace {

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

/// Takes out and returns those that cannot be built, unless none would be left.
CellGroup take_misfits(const Plan& plan, CellGroup& cells) {
  const auto rest =
      std::ranges::stable_partition(cells, [&](const CellResult* cell) { return !plan.build_of(*cell).wrong_socket; });
  if (rest.size() == cells.size()) return {};
  CellGroup misfits{rest.begin(), rest.end()};
  cells.erase(rest.begin(), rest.end());
  return misfits;
}

}  // namespace

Order order_of(const Plan& plan, const Situation& situation) {
  CellGroup cells = situation.on_build;
  std::erase(cells, nullptr);
  CellGroup unranked = take_misfits(plan, cells);
  std::ranges::stable_sort(unranked, std::greater{}, speed_of);
  return {ranks_by(std::move(cells), speed_of), std::move(unranked)};
}

std::optional<Average> average_of(const Plan& plan, std::span<const Situation> situations) {
  CellGroup cells;
  for (const Situation& situation : situations) append(cells, situation.on_build);
  std::erase(cells, nullptr);
  const auto builds_of_cells = [&] {
    return mapped<std::set>(cells, [&](const CellResult* cell) { return plan.origin_of(*cell).build; });
  };
  if (builds_of_cells().size() < 2) return std::nullopt;
  take_misfits(plan, cells);
  const auto builds = builds_of_cells();

  Average average;
  for (const Situation& situation : situations) {
    const auto runs = [&](std::size_t build) { return situation.on_build[build] != nullptr; };
    (std::ranges::all_of(builds, runs) ? average.shared : average.left_out).push_back(situation);
  }
  if (average.shared.empty()) return std::nullopt;
  for (const std::size_t build : builds) {
    average.speeds[build] =
        geometric_mean(mapped(average.shared, [&](const Situation& each) { return speed_of(each.on_build[build]); }));
  }
  average.ranks =
      ranks_by(std::vector(builds.begin(), builds.end()), [&](std::size_t build) { return average.speeds.at(build); });
  return average;
}

}  // namespace hostpace
