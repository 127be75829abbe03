// Several saved files, set against each other.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <filesystem>

#include "commands/report/changes.hpp"
#include "output/answer.hpp"

namespace hostpace::review {

/// It cannot be copied, as its changes refer to its files.
struct Comparison : boost::noncopyable {
  /// Throws an InputError unless the files are of one kind, and have something to judge.
  Comparison(std::span<const std::filesystem::path> paths, double tolerance_share);

  [[nodiscard]] bool is_pair() const { return files.size() == 2; }
  [[nodiscard]] bool passed() const { return passes(changes, files.size()); }

  double tolerance;
  std::vector<Readings> files;
  /// Those that matter most come first.
  std::vector<Change> changes;
};

/// What to call each file.
using FileNames = std::vector<std::string>;

std::vector<Finding> comparison_findings(const Comparison& comparison, const FileNames& names);
/// It refers to the comparison. `all` is for the findings in its Markdown.
Answer comparison_answer(const Comparison& comparison, bool all);

/// "emulated", or "measured against emulated".
std::string sources_text(const Change& change);

}  // namespace hostpace::review
