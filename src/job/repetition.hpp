// The calls that a thread makes again and again, and which of them counts a period best. Pure.
#pragma once

#include <span>

#include "input/units.hpp"
#include "preload/record.hpp"

namespace hostpace {

/// A period holds a shorter one twice or more, so intervals that differ by less than this factor are of the same.
inline constexpr double same_period_factor = 1.75;

struct Repetition {
  std::uint32_t signature = 0;
  preload::Deed deed = preload::Deed::launch;
  bool is_batch = false;                ///< It is the upload of one.
  std::span<const std::size_t> places;  ///< Among its thread's calls.
  double calls = 0;                     ///< In its usual interval.
  Duration period{};
  double coverage = 0;
  bool marked = false;       ///< Most of its intervals hold a wait or a copy.
  bool takes_batch = false;  ///< Most hold the upload of a batch.
  bool has_result = false;   ///< Most hold a download, or a wait that is not just for an upload.
  bool comes_again = false;  ///< At times it does so soon, and without the usual wait or batch in between.
  bool lasts = false;        ///< From the first period that was seen to the last.
  bool is_even = false;      ///< It does so, and most of its intervals are about the usual one.
  double threads = 1;        ///< How often the process makes this call, over how often its thread does.
  int witnesses = 0;         ///< The launches and uploads at its pace, itself included, up to a few.
  int cycle = 1;
  std::size_t first = 0;  ///< Where an interval of the usual size starts and ends.
  std::size_t last = 0;
};

/// The shortest first. Those of one period begin with its best anchor, and all get that one's number of calls.
void sort_by_period(std::span<Repetition> regular);

}  // namespace hostpace
