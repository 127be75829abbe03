// What hostpace concludes from figures.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "input/named.hpp"

namespace hostpace {

/// From the most real to the least.
HOSTPACE_NAMED_ENUM(Source, measured, shared_card, emulated, predicted)

/// What the GPUs wait for. docs/results.md defines each.
HOSTPACE_NAMED_ENUM(Cause, gpu, launching, waiting, loaders, storage, copies, peers, cores, quota, neighbours)

/// The share of the GPUs' time that each cause takes.
using Losses = std::map<Cause, double>;

/// For sharing idle time out among causes: takes up to `wanted` out of what is `left`.
inline double take_from(double& left, double wanted) {
  const double taken = std::clamp(wanted, 0.0, left);
  left -= taken;
  return taken;
}

/// How strong a claim a finding has to one of the few places beside the verdict. The figures mislead without a
/// `warning`. Only --all and the JSON have a `detail`. The others rest on a `premise`, so it is shown beside those few.
HOSTPACE_NAMED_ENUM(Weight, usual, warning, detail, premise)

/// The first of a command's findings is its verdict.
struct Finding {
  std::string kind;
  std::string text;
  std::string fix;
  /// The least real of the figures that it rests on. Views add it to the text.
  std::optional<Source> source;
  std::optional<Cause> cause;
  Weight weight = Weight::usual;

  bool operator==(const Finding&) const = default;
};

}  // namespace hostpace
