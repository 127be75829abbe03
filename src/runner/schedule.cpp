#include "runner/schedule.hpp"

#include <algorithm>
#include <random>

#include "gpu/burn.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

constexpr std::size_t least_trials = 3;
constexpr std::size_t most_trials = 10;
constexpr std::size_t trials_for_an_interval = 2;
/// Half the width of the interval on throughput, as a share of it.
constexpr double tight_interval = 0.02;
/// What will do for cells that are kept together, once half of their time is up.
constexpr double fair_interval = 0.05;

bool is_wider_than(const CellResult& cell, double share) {
  if (cell.trials.size() < least_trials) return true;
  const Estimate& steps = cell[Metric::steps_per_s];
  return steps.half_width() > steps.value * share;
}

std::size_t trials_left(const CellResult& cell, const Settings& settings, std::size_t default_total) {
  if (!wants_trial(cell, settings)) return 0;
  const std::size_t total = settings.repeats ? static_cast<std::size_t>(*settings.repeats) : default_total;
  return std::max(total, cell.trials.size() + 1) - cell.trials.size();
}

/// Those with the fewest trials, so that a run that is continued first finishes its round.
std::vector<std::size_t> next_round(const Result& result, const std::function<bool(const CellResult&)>& is_due) {
  std::vector<std::size_t> round;
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (std::size_t index = 0; index < result.cells.size(); ++index) {
    const std::size_t trials = result.cells[index].trials.size();
    if (!is_due(result.cells[index]) || trials > fewest) continue;
    if (trials < std::exchange(fewest, trials)) round.clear();
    round.push_back(index);
  }
  std::seed_seq seed{std::size_t{result.settings.seed}, fewest};
  std::ranges::shuffle(round, std::mt19937{seed});
  return round;
}

/// The same for every cell in a round, so that cells are compared on the same kernel lengths.
std::uint64_t trial_seed(const Settings& settings, const CellResult& cell) {
  return std::uint64_t{settings.seed} << 16 | cell.trials.size();
}

}  // namespace

bool wants_trial(const CellResult& cell, const Settings& settings) {
  const std::size_t trials = cell.trials.size();
  if (!cell.error.empty()) return false;
  if (settings.repeats) return std::cmp_less(trials, *settings.repeats);
  return trials < most_trials && is_wider_than(cell, tight_interval);
}

TimeLeft time_left(const Result& result) {
  TimeLeft left;
  Seconds unavoidable{};
  for (const CellResult& cell : result.cells) {
    const Seconds each = expected_trial_time(cell.config, result.settings.time);
    const auto least = trials_left(cell, result.settings, least_trials);
    left.least += each * least;
    left.most += each * trials_left(cell, result.settings, most_trials);
    unavoidable +=
        each * std::min(least, trials_for_an_interval - std::min(cell.trials.size(), trials_for_an_interval));
  }
  if (result.settings.time_limit) {
    const Seconds limit = std::max<Seconds>(*result.settings.time_limit, unavoidable);
    left = {std::min(left.least, limit), std::min(left.most, limit)};
  }
  return left;
}

void measure(Result& result, const Schedule& schedule) {
  const auto start = Clock::now();
  const Settings& settings = result.settings;
  const auto within_limit = [&]() -> Seconds {
    return Seconds{settings.time_limit.value_or(Duration::max())} - (Clock::now() - start);
  };

  const bool together = schedule.keeps_cells_together && !settings.repeats;
  auto round_start = start;
  const auto due_cells = [&] {
    if (!together) return next_round(result, [&](const CellResult& cell) { return wants_trial(cell, settings); });
    // A part of a round would give only some cells the machine's latest spell.
    const bool fits = Clock::now() - round_start < within_limit();
    round_start = Clock::now();
    const double enough = Clock::now() - start < within_limit() ? tight_interval : fair_interval;
    const bool goes_on = std::ranges::any_of(
        result.cells, [&](const CellResult& cell) { return cell.error.empty() && is_wider_than(cell, enough); });
    return next_round(result, [&](const CellResult& cell) {
      return cell.error.empty() && ((goes_on && fits) || cell.trials.size() < trials_for_an_interval);
    });
  };

  for (auto round = due_cells(); !round.empty(); round = due_cells()) {
    Seconds left = time_left(result).least;
    for (const std::size_t index : round) {
      CellResult& cell = result.cells[index];
      const Seconds expected = expected_trial_time(cell.config, settings.time);
      if (!together && cell.trials.size() >= trials_for_an_interval && expected > within_limit()) {
        result.complete = true;
        return;
      }
      try {
        auto trial = schedule.run_trial(cell, settings.time, trial_seed(settings, cell));
        if (!trial) return;
        cell.read_back = std::move(trial->read_back);
        cell.add(std::move(trial->sample));
      } catch (const std::exception& error) {
        cell.fail(message_for(error));
      }
      left = std::max(left - expected, Seconds{});
      schedule.after_trial(within_limit() > Seconds{} ? std::min(left, within_limit()) : left);
    }
  }
  result.complete = true;
}

Schedule schedule_on(const Bench& bench) {
  return {.run_trial = [&bench](const CellResult& cell, Duration window, std::uint64_t seed) {
    return run_trial(bench, cell.config, window, seed);
  }};
}

}  // namespace hostpace
