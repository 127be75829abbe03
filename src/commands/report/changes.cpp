#include "commands/report/changes.hpp"

#include <algorithm>
#include <unordered_map>

#include "results/estimate.hpp"

namespace hostpace::review {
namespace {

// A blocking worker's few hundredths of a core move by tens of percent between runs, and matter to nobody.
constexpr double least_cost_change = 0.05;
// Iglewicz and Hoaglin's outlier rule: a modified z-score above 3.5, which is this many median absolute deviations.
constexpr double outlying_deviations = 3.5 / 0.6745;

/// For each figure that any file has, its reading in every file, or null.
std::vector<std::vector<const Reading*>> matched_readings(std::span<const Readings> files) {
  std::vector<std::vector<const Reading*>> rows;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (const Reading& reading : files[file].all) {
      const auto [place, is_new] = places.emplace(reading.key + "\n" + reading.unit, rows.size());
      if (is_new) rows.emplace_back(files.size());
      rows[place->second][file] = &reading;
    }
  }
  return rows;
}

bool has_figure(const Reading* reading) { return reading != nullptr && reading->estimate; }

void add_pair(const std::vector<const Reading*>& row, std::vector<Change>& changes) {
  Change change{1, row[0], row[1]};
  if (!has_figure(row[0]) && !has_figure(row[1])) return;
  if (!change.has_both()) change.verdict = has_figure(row[0]) ? Verdict::lost : Verdict::unmatched;
  changes.push_back(change);
}

/// A figure that most files lack has no median to stand out from.
void add_against_median(const std::vector<const Reading*>& row, std::vector<Change>& changes) {
  auto present = filtered(row, has_figure);
  if (present.size() * 2 <= row.size()) return;
  const auto middle = present.begin() + std::ssize(present) / 2;
  std::ranges::nth_element(present, middle, {}, [](const Reading* reading) { return reading->estimate->value; });

  auto deviations = mapped(
      present, [&](const Reading* each) { return std::abs(each->estimate->value - (*middle)->estimate->value); });
  // The upper of two middle deviations, so that where the files split evenly, neither half is odd.
  const auto usual = deviations.begin() + std::ssize(deviations) / 2;
  std::ranges::nth_element(deviations, usual);
  for (std::size_t file = 0; file < row.size(); ++file)
    changes.push_back({file, *middle, row[file], has_figure(row[file]) ? Verdict::same : Verdict::lost,
                       *usual * outlying_deviations});
}

/// The chance that noise alone would part them so far. A model has no noise: the same plan gives the same figures.
double chance_of(const Reading& a, const Reading& b) {
  if (a.source == Source::predicted && b.source == Source::predicted) return 0;
  const bool apart = clearly_above(*a.estimate, *b.estimate, 0) || clearly_above(*b.estimate, *a.estimate, 0);
  return apart ? chance_of_difference(*a.estimate, a.trials, *b.estimate, b.trials) : 1;
}

void judge(std::vector<Change>& changes, double tolerance) {
  std::vector<Change*> tested;
  std::vector<double> chances;
  for (Change& change : changes) {
    if (!change.has_both() || change.reading == change.reference) continue;
    const Estimate& from = *change.reference->estimate;
    const Estimate& to = *change.reading->estimate;
    if (!from.has_interval() || !to.has_interval()) {
      change.verdict = Verdict::unjudged;
      continue;
    }
    const double floor = change.reading->kind == Reading::Kind::cost ? least_cost_change : 0;
    const bool moved =
        std::abs(to.value - from.value) > std::max({tolerance * std::abs(from.value), floor, change.least});
    if (moved) change.verdict = Verdict::unsure;
    tested.push_back(&change);
    chances.push_back(moved ? chance_of(*change.reference, *change.reading) : 1);
  }
  const double threshold = discovery_threshold(chances);
  for (std::size_t index = 0; Change * change : tested) {
    if (chances[index++] > threshold) continue;
    const bool rose = change->reading->estimate->value > change->reference->estimate->value;
    change->verdict = rose == (change->reading->kind == Reading::Kind::rate) ? Verdict::better : Verdict::worse;
  }
}

void drop_costs_that_follow(std::vector<Change>& changes) {
  std::set<std::pair<std::size_t, std::string_view>> told;
  for (const Change& change : changes) {
    const bool moved = change.verdict <= Verdict::better || change.verdict == Verdict::unmatched;
    if (moved && change.either().kind != Reading::Kind::cost) told.emplace(change.file, change.either().key);
  }
  std::erase_if(changes, [&](const Change& change) {
    return change.either().kind == Reading::Kind::cost && told.contains({change.file, change.either().key});
  });
}

}  // namespace

bool Change::has_both() const { return has_figure(reference) && has_figure(reading); }

std::optional<double> Change::ratio() const {
  if (!has_both() || reference->estimate->value <= 0 || reading->estimate->value <= 0) return std::nullopt;
  return reading->estimate->value / reference->estimate->value;
}

std::vector<Change> changes_between(std::span<const Readings> files, double tolerance) {
  std::vector<Change> changes;
  for (const auto& row : matched_readings(files)) (files.size() == 2 ? add_pair : add_against_median)(row, changes);
  judge(changes, tolerance);
  drop_costs_that_follow(changes);

  if (std::ranges::all_of(changes, [](const Change& change) {
        return change.verdict == Verdict::unmatched || change.reading == nullptr;
      })) {
    throw InputError(
        "these results, or most of them, have no cell or figure in common. `hostpace run --again {}` measures its "
        "cells anew",
        shell_word(files.front().file));
  }
  const auto judged = [](const Change& change) {
    return change.reading != change.reference && change.verdict != Verdict::unjudged &&
           change.verdict != Verdict::unmatched && change.reading != nullptr;
  };
  if (std::ranges::none_of(changes, judged))
    throw InputError("one trial gives no interval, so a change cannot be told from noise; use --repeats 3 or more");
  return changes;
}

bool passes(std::span<const Change> changes, std::size_t files) {
  const Verdict least_allowed = files == 2 ? Verdict::better : Verdict::unsure;
  return std::ranges::none_of(changes, [&](const Change& change) {
    return change.verdict < least_allowed || change.verdict == Verdict::unjudged || change.changes_source();
  });
}

}  // namespace hostpace::review
