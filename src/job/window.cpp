#include "job/window.hpp"

#include <algorithm>

namespace hostpace {
namespace {

// Of the steps of a job that has ended.
constexpr double start_up_share = 0.2;

}  // namespace

Rank rank_of(pid_t id, const CallLog& log, StepCounts counts) {
  Rank rank{std::move(counts)};
  rank.counts.process = id;
  for (const auto& [device, bus_id] : log.bus_ids) rank.cards[bus_id];
  if (rank.cards.empty()) rank.cards["unknown"];
  return rank;
}

std::optional<JobWindow> past_steps(const SharedRecord& record) {
  JobWindow window;
  for (const auto& [id, log] : record.logs()) {
    const Events calls = events_since(log.calls, log.whole_since);
    const Events later = calls.subspan(static_cast<std::size_t>(static_cast<double>(calls.size()) * start_up_share));
    const auto pattern = find_steps(later);
    if (!pattern) continue;
    window.ranks.push_back(rank_of(id, log, count_steps(later, *pattern, step_times(later, *pattern))));
  }
  if (!window.ranks.empty()) {
    // Processes that ran one after another are no ranks.
    const StepCounts main =
        std::ranges::max(window.ranks, {}, [](const Rank& rank) { return rank.counts.calls; }).counts;
    std::erase_if(window.ranks, [&](const Rank& rank) {
      return rank.counts.start > main.start + main.length || rank.counts.start + rank.counts.length < main.start;
    });
  }
  for (const auto& [id, log] : record.logs()) {
    if (!window.ranks.empty() || log.calls.empty()) continue;
    const std::array whole{Duration{log.calls.front().start}, Duration{log.calls.back().end() + 1}};
    window.ranks.push_back(rank_of(id, log, count_steps(log.calls, {}, whole)));
  }
  return window.ranks.empty() ? std::nullopt : std::optional{window};
}

}  // namespace hostpace
