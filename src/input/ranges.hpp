// Making a container or a sum from a range, which C++20's ranges cannot do by themselves.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <ranges>
#include <vector>

namespace hostpace {

/// What a function, or a member, gives for an item of the range.
template <class Range, class Project>
using Projected = std::decay_t<std::invoke_result_t<Project&, std::ranges::range_reference_t<Range>&>>;

template <template <class...> class Container = std::vector, class Range, class Project>
auto mapped(Range&& range, Project project) {
  Container<Projected<Range, Project>> values;
  for (auto&& item : range) values.insert(values.end(), std::invoke(project, item));
  return values;
}

template <class Range, class Project>
auto sum_of(Range&& range, Project project) {
  Projected<Range, Project> sum{};
  for (auto&& item : range) sum += std::invoke(project, item);
  return sum;
}

template <class Range, class Keep>
auto filtered(Range&& range, Keep keep) {
  std::vector<std::ranges::range_value_t<Range>> kept;
  std::ranges::copy_if(range, std::back_inserter(kept), keep);
  return kept;
}

template <class Item, class Range>
void append(std::vector<Item>& items, const Range& more) {
  items.insert(items.end(), std::begin(more), std::end(more));
}

template <class Map>
typename Map::mapped_type value_in(const Map& map, const typename Map::key_type& key,
                                   const typename Map::mapped_type& otherwise = {}) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : otherwise;
}

}  // namespace hostpace
