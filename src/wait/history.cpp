#include "wait/history.hpp"

#include <algorithm>
#include <span>

namespace hostpace::wait {
namespace {

// Lengths further apart than this fall in different windows; a smaller gap is not worth sleeping through.
constexpr double gap_ratio = 1.5;
constexpr Time gap_floor = 30us;

// The next wait can fall outside the range of the last few. A full window is taken to reach this much further,
// and one of fewer waits more in proportion.
constexpr double tail_of_width = 0.25;
constexpr double tail_of_length = 0.03;
constexpr Time tail_floor = 10us;

// Some misses are planned for. From this many in a row, looking starts earlier by a share of the wait that
// triples each time, and so reaches the very start at the seventh.
constexpr int planned_misses = 4;
constexpr double first_head_start = 0.08;
constexpr double head_start_growth = 3;

// A missed end is guessed this far below its evidence, so that misses keep pulling the forecast down.
constexpr double pull_of_width = 1.0 / history_length;
constexpr double pull_of_length = 0.002;

// An end before this share of a window's start is no chance miss.
constexpr double far_before_share = 0.85;

// After a stray end, a longer wait than this is at first searched only from halfway, to save CPU time.
constexpr Time longest_searched_whole = 500us;

// After one that ended far too early. A site's first few waits are often its longest, and do not count.
constexpr int irregular_waits = 256;
constexpr std::size_t first_waits = 4;
// An end that is slept through looks like a planned miss, however early. So one wait in so many is watched throughout:
// a prime, which no cycle of a program's is likely to share.
constexpr unsigned waits_per_probe = 17;

// The host's time falls at once and rises slowly: a pause in the program is no reason to be late.
constexpr double host_time_growth = 1.25;
constexpr Time host_time_step = 10us;

}  // namespace

Time Window::quantile(double share) const {
  return ends[std::min(count - 1, static_cast<std::size_t>(share * static_cast<double>(count)))];
}

Time Window::end_between(Time earliest, Time latest) const {
  // A gap wider than the window means that the thread was held up, and says less than the window does.
  const bool held_up = latest - earliest > width() + tail_floor && earliest < last() && latest > first();
  return held_up ? (std::max(earliest, first()) + std::min(latest, last())) / 2 : (earliest + latest) / 2;
}

Time Window::closes() const {
  const double doubt = 1.0 * history_length / static_cast<double>(count);
  return last() + std::max({width() * tail_of_width * doubt, last() * tail_of_length * doubt, tail_floor});
}

Time Window::far_before() const { return first() * far_before_share - width(); }

Time Window::head_start() const {
  if (!seen) return last();
  if (has_stray) return misses < planned_misses && first() > longest_searched_whole ? first() / 2 : last();
  if (misses < planned_misses) return {};
  double share = first_head_start;
  for (int miss = planned_misses; miss < misses; ++miss) share *= head_start_growth;
  return last() * std::min(share, 1.0);
}

std::optional<Window> History::window_after(Time elapsed) const {
  const std::span samples{samples_.data(), count_};
  Window window{.is_regular = irregular_for_ == 0, .is_probe = waits_ % waits_per_probe == 0};
  for (const Time length : std::span{sorted_.data(), count_}) {
    if (window.count > 0 && length > window.last() * gap_ratio + gap_floor) {
      if (window.closes() > elapsed) break;
      window.count = 0;
    }
    window.ends[window.count++] = length;
  }
  if (window.count == 0 || window.closes() <= elapsed) return std::nullopt;

  for (const Sample& sample : samples) {
    const bool here = sample.length >= window.first() && sample.length <= window.last();
    if (!here && !window.seen && window.misses == 0) ++window.waits_since;
    if (!here) continue;
    window.has_stray = window.has_stray || sample.is_stray;
    window.seen = window.seen || sample.seen;
    window.misses += window.seen ? 0 : 1;
    window.unseen += sample.seen ? 0 : 1;
  }
  return window;
}

void History::record_end(Time length, const std::optional<Window>& expected) {
  const bool scouted = expected && expected->head_start() > Time{};
  if (scouted && (!expected->seen || length < expected->first() - expected->width() * tail_of_width)) {
    // Looking early found where the window has moved to, so what it held is out of date.
    const auto is_stale = [&](Time other) { return other >= expected->first() && other <= expected->last(); };
    std::ranges::remove_if(std::span{samples_.data(), count_}, is_stale, &Sample::length);
    count_ -= std::ranges::remove_if(std::span{sorted_.data(), count_}, is_stale).size();
  }
  push({length, true});
}

void History::record_miss(Time earliest, Time latest, const Window& expected) {
  // A thread that woke after the whole window has learned nothing about it.
  if (latest > expected.closes()) return;
  // Well before it, this starts a window of its own, which the next wait searches from its beginning.
  if (latest < expected.far_before()) {
    push({.length = latest, .is_stray = true});
    if (count_ > first_waits) irregular_for_ = irregular_waits;
    return;
  }
  const Time likely = std::min((expected.first() + latest) / 2, latest);
  const Time pull = std::min(expected.width() * pull_of_width, likely / 2) + likely * pull_of_length;
  push({std::max(likely - pull, earliest), false});
}

void History::record_host_time(Time length) {
  host_time_ = host_time_ == Time{} ? length : std::min(length, host_time_ * host_time_growth + host_time_step);
}

void History::push(Sample sample) {
  // Counting takes no branch that could be mispredicted, which a search would.
  const auto place_of = [&](Time length) {
    return sorted_.data() +
           std::count_if(sorted_.data(), sorted_.data() + count_, [&](Time it) { return it < length; });
  };
  ++waits_;
  const bool is_early = count_ >= first_waits && sample.length * gap_ratio + gap_floor < sorted_[count_ / 2];
  irregular_for_ = is_early ? irregular_waits : std::max(irregular_for_ - 1, 0);
  if (count_ == history_length) {
    Time* oldest = place_of(samples_.back().length);
    std::shift_left(oldest, sorted_.data() + count_--, 1);
  }
  Time* place = place_of(sample.length);
  std::shift_right(place, sorted_.data() + ++count_, 1);
  *place = sample.length;
  std::shift_right(samples_.begin(), samples_.end(), 1);
  samples_[0] = sample;
}

}  // namespace hostpace::wait
