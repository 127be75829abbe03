#include "job/call_sequence.hpp"

#include <cmath>
#include <map>
#include <set>

#include "results/estimate.hpp"

namespace hostpace {
namespace {

using preload::Deed;
using preload::Event;

constexpr std::size_t least_occurrences = 4;
// A call is regular if intervals that are within this share of its usual one hold most of the thread's calls.
constexpr double interval_tolerance = 0.25;
constexpr double least_coverage = 0.7;
// An upload of this size is a batch, which no logging needs.
constexpr std::int64_t least_batch_bytes = 16 << 10;

bool is_batch(const Event& event) { return event.deed == Deed::upload && event.amount >= least_batch_bytes; }

}  // namespace

std::vector<double> CallSequence::Count::in_intervals(std::span<const std::size_t> places) const {
  std::vector<double> counts;
  for (std::size_t index = 1; index < places.size(); ++index)
    counts.push_back(between(places[index - 1], places[index]));
  return counts;
}

void CallSequence::add(const Event& event) {
  // PyTorch waits after each upload from pageable memory, whatever the program goes on to do.
  const bool follows_upload = !events_.empty() && events_.back()->deed == Deed::upload;
  results_.add(event.deed == Deed::download || (event.deed == Deed::wait && !follows_upload));
  places_[event.signature].push_back(events_.size());
  events_.push_back(&event);
  work_.add(event.is_work());
  waits_.add(event.deed == Deed::wait);
  marks_.add(event.deed == Deed::wait || event.is_copy());
  batches_.add(is_batch(event));
}

std::vector<Repetition> CallSequence::regular_calls(const CallSequence& process) const {
  std::vector<Repetition> regular;
  for (const auto& [signature, places] : places_) {
    if (places.size() < least_occurrences) continue;
    Repetition found = repetition(places);
    if (found.coverage < least_coverage) continue;
    found.threads = static_cast<double>(process.places_.at(signature).size()) / static_cast<double>(places.size());
    found.comes_again = has_stub(found, waits_) || has_stub(found, batches_);
    regular.push_back(found);
  }
  return regular;
}

Repetition CallSequence::repetition(std::span<const std::size_t> places) const {
  const std::vector<double> sizes = work_.in_intervals(places);
  const Event& event = *events_[places.front()];
  Repetition found{.signature = event.signature,
                   .deed = event.deed,
                   .is_batch = is_batch(event),
                   .places = places,
                   .calls = quantile(sizes, 0.5)};
  std::vector<std::size_t> usual;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (std::abs(sizes[index] - found.calls) > found.calls * interval_tolerance) continue;
    found.first = places[index];
    found.last = places[index + 1];
    found.coverage += sizes[index];
    found.period += Duration{events_[found.last]->start - events_[found.first]->start};
    usual.push_back(index);
  }
  // The parts before its first occurrence and after its last add up to about one interval.
  found.coverage = std::min((found.coverage + found.calls) / calls(), 1.0);
  found.period /= std::ssize(usual);
  const auto most_hold = [&](const Count& kind) {
    const auto holds = [&](std::size_t index) { return kind.between(places[index], places[index + 1]) > 0; };
    return std::ranges::count_if(usual, holds) * 3 > std::ssize(usual) * 2;
  };
  found.marked = most_hold(marks_);
  found.takes_batch = most_hold(batches_);
  found.has_result = most_hold(results_);
  const int edge = std::max(work_.between(0, places.front()), work_.between(places.back(), events_.size()));
  found.lasts = edge < found.calls * same_period_factor;
  found.is_even = found.lasts && usual.size() > sizes.size() * 3 / 4;
  return found;
}

bool CallSequence::has_stub(const Repetition& repetition, const Count& held) const {
  const auto is_stub = [&](std::size_t first, std::size_t last) {
    return held.between(first, last) == 0 && work_.between(first, last) < repetition.calls * (1 - interval_tolerance);
  };
  return held.between(repetition.first, repetition.last) > 0 &&
         std::ranges::adjacent_find(repetition.places, is_stub) != repetition.places.end();
}

int CallSequence::kinds_in(const Repetition& repetition) const {
  std::set<std::uint32_t> kinds;
  for (std::size_t place = repetition.first; place < repetition.last; ++place) kinds.insert(events_[place]->signature);
  return static_cast<int>(kinds.size());
}

double CallSequence::mean_calls(const Repetition& repetition) const {
  const auto places = repetition.places;
  return work_.between(places.front(), places.back()) / static_cast<double>(places.size() - 1);
}

double CallSequence::sameness(const Repetition& repetition) const {
  std::map<double, double> times;
  double most = 0;
  for (const double size : work_.in_intervals(repetition.places)) most = std::max(most, ++times[size]);
  return most / static_cast<double>(repetition.places.size() - 1);
}

}  // namespace hostpace
