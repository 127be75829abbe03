#include "commands/report/comparison.hpp"

#include <algorithm>

namespace hostpace::review {

Comparison::Comparison(std::span<const std::filesystem::path> paths, double tolerance_share)
    : tolerance(tolerance_share) {
  std::string command;
  for (const auto& path : paths) {
    const Saved saved = load_saved(path);
    if (files.empty()) command = saved.command();
    if (saved.command() != command) {
      throw InputError("{} is from `hostpace {}` and {} from `hostpace {}`; give files of one kind", files.front().file,
                       command, saved.file, saved.command());
    }
    files.push_back(readings_of(saved));
  }
  changes = changes_between(files, tolerance);
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    // A CPU cost can change twentyfold and matter less than any loss of speed.
    return std::tuple{change.verdict, change.either().kind == Reading::Kind::cost,
                      change.verdict == Verdict::same ? 0 : -std::abs(std::log(change.ratio().value_or(1)))};
  });
}

std::string sources_text(const Change& change) {
  const std::string& own = name_of(change.either().source);
  return change.changes_source() ? own + " against " + name_of(change.reference->source) : own;
}

}  // namespace hostpace::review
