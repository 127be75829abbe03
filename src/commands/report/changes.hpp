// Which figures differ beyond noise: between two files, or between each of many and their median.
#pragma once

#include <span>
#include <vector>

#include "commands/report/readings.hpp"

namespace hostpace::review {

/// In the order of how much each matters.
HOSTPACE_NAMED_ENUM(Verdict,
                    lost,  ///< The reference has the figure, and this file failed to get it, or lacks the cell.
                    worse, better,
                    unsure,     ///< It moved by more than the tolerance, but noise could have done that.
                    unjudged,   ///< One of the two has no interval.
                    unmatched,  ///< Of two files, only the second has the figure.
                    same)

struct Change {
  std::size_t file;
  const Reading* reference;  ///< The first file's, or the median file's. Null if there is none.
  const Reading* reading;    ///< Null if the file lacks it.
  Verdict verdict = Verdict::same;
  double least = 0;  ///< How far it must move before noise is even considered.

  [[nodiscard]] const Reading& either() const { return reading != nullptr ? *reading : *reference; }
  [[nodiscard]] bool has_both() const;
  /// The reading over the reference. Unset unless both are above zero.
  [[nodiscard]] std::optional<double> ratio() const;
  /// One is of real cards and the other of emulated or predicted ones, or the like.
  [[nodiscard]] bool changes_source() const { return has_both() && reference->source != reading->source; }
};

/// `tolerance` is the share by which a figure may move without counting. The changes refer to the files.
/// Throws an InputError if nothing can be judged.
std::vector<Change> changes_between(std::span<const Readings> files, double tolerance);

/// For CI. Of two files, the second is nowhere worse; of many, none stands out. What could not be judged never passes.
bool passes(std::span<const Change> changes, std::size_t files);

}  // namespace hostpace::review
