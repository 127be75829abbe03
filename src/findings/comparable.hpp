// The cells of one sweep that findings may rest on, and ways to group and name them.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace hostpace {

/// A smaller difference in throughput is not worth acting on, however certain it is.
inline constexpr double least_difference = 0.01;
inline constexpr double least_load_difference = 0.05;

/// Whether speed `a` is above `b` by more than their intervals, or by much in a prediction. Predicted cells of one box
/// share most of their doubt, as about the card or the exchanges.
bool counts_as_faster(const Estimate& a, const Estimate& b, bool is_predicted);

/// The least real of their sources.
Source source_of(const CellGroup& cells);

/// What the load got done: its work, or for a user's command its CPU time.
Metric load_metric(const CellResult& cell);

/// Copies, and kernels that fill a card, compete for a shared one, which says nothing about several GPUs.
bool competes_for_card(const CellResult& cell);

struct Comparable {
  explicit Comparable(const CellGroup& sweep);

  CellGroup cells;
  std::vector<const Axis*> varying;

  [[nodiscard]] bool varies(const Axis& axis) const;
  /// Groups of cells that differ in the `free` axes alone, in order of first appearance.
  [[nodiscard]] std::vector<CellGroup> groups(std::initializer_list<const Axis*> free) const;
  /// "cores 2, load 4": the axes that vary, less the `free` ones.
  [[nodiscard]] std::string situation(const CellResult& cell, std::initializer_list<const Axis*> free) const;
  /// A finding about `about`, headed by the sweep's name and the `situation`.
  [[nodiscard]] static Finding finding(std::string kind, const CellGroup& about, const std::string& situation,
                                       const std::string& text, std::string fix = "");
};

/// "2.1×" for a large ratio; "4.0% more" or "12% less" for a small one.
std::string as_change(double ratio);
/// "2.1× the throughput", "12% less throughput".
std::string change_in(double ratio, const std::string& what);

}  // namespace hostpace
