#include "job/repetition.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "input/ranges.hpp"

namespace hostpace {
namespace {

using preload::Deed;

// Logging seldom uses more than two of the kernels that come once in a step.
constexpr int enough_witnesses = 3;
// Threads of one loop go at different paces, and one more thread that makes a call may double its count.
constexpr double same_sharing_factor = 1.5;

/// Whether each comes once for each of the other's intervals.
bool keep_pace(const Repetition& one, const Repetition& other) {
  const auto fills = [](std::span<const std::size_t> inner, std::span<const std::size_t> outer) {
    return std::ranges::lower_bound(inner, outer.back()) - std::ranges::lower_bound(inner, outer.front()) ==
           std::ssize(outer) - 1;
  };
  return fills(one.places, other.places) && fills(other.places, one.places);
}

int witnesses_of(const Repetition& one, std::span<const Repetition> period) {
  int found = 0;
  for (const Repetition& other : period) {
    const bool bears_witness = other.deed != Deed::download && other.deed != Deed::wait;
    if (bears_witness && keep_pace(one, other) && ++found == enough_witnesses) break;
  }
  return found;
}

/// Some calls come only in the larger requests, so the most frequent is taken. Others come twice in every step, or once
/// more whenever a loss is logged or a batch has a second item.
Repetition pace_setter(std::span<const Repetition> period) {
  const auto times = [](const Repetition& one) { return static_cast<double>(one.places.size()); };
  const double twice = std::ranges::min(mapped(period, times)) * same_period_factor;
  return std::ranges::max(period, {}, [&](const Repetition& one) {
    return std::tuple{times(one) < twice, one.lasts, one.witnesses, !one.comes_again, times(one)};
  });
}

bool shared_alike(const Repetition& one, const Repetition& other) {
  return std::max(one.threads, other.threads) < std::min(one.threads, other.threads) * same_sharing_factor;
}

/// One that just the threads which run the loop make. Those share its upload, its wait and nearly all else, though each
/// may have a graph of its own. The wait alone proves nothing, as all that read a number have the same.
Repetition made_by_loops(std::span<const Repetition> period) {
  const auto wait = std::ranges::find(period, Deed::wait, &Repetition::deed);
  const auto is_like_wait = [&](const Repetition& one) { return shared_alike(one, *wait); };
  const auto upload = std::ranges::find(period, Deed::upload, &Repetition::deed);
  const bool share_loop = wait != period.end() && upload != period.end() && is_like_wait(*upload) &&
                          std::ranges::count_if(period, std::not_fn(is_like_wait)) < enough_witnesses;
  return share_loop ? *wait : std::ranges::min(period, {}, &Repetition::threads);
}

/// No other thread makes the best, as the backward pass may, unless it runs the same loop. It comes once in every step.
/// Next it is a launch: a poll that comes late does not wait, and so is not seen.
void put_best_first(std::span<Repetition> period) {
  for (Repetition& one : period) one.witnesses = witnesses_of(one, period);
  const Repetition setter = pace_setter(period);
  const Repetition of_loops = made_by_loops(period);
  std::ranges::sort(period, {}, [&](const Repetition& one) {
    return std::tuple{!shared_alike(one, of_loops), !keep_pace(one, setter), one.deed, -one.coverage, one.first};
  });
}

}  // namespace

void sort_by_period(std::span<Repetition> regular) {
  std::ranges::sort(regular, {}, &Repetition::calls);
  for (auto first = regular.begin(); first != regular.end();) {
    const auto last =
        std::ranges::upper_bound(first, regular.end(), first->calls * same_period_factor, {}, &Repetition::calls);
    put_best_first({first, last});
    for (const double best = first->calls; first != last; ++first) first->calls = best;
  }
}

}  // namespace hostpace
