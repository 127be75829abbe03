// A survey's cells with their surroundings, and the advice that rests on them. Pure.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/advise/surroundings.hpp"
#include "commands/advise/survey.hpp"
#include "findings/cause.hpp"
#include "findings/comparable.hpp"

namespace hostpace {

struct Evidence {
  const Result& result;
  const Surroundings& seen;
  /// The step as the machine is, with CUDA's default wait. It has figures.
  const CellResult& usual;

  /// Those that have figures.
  [[nodiscard]] CellGroup sweep(std::string_view name) const;
  /// Those that the step runs on.
  [[nodiscard]] std::span<const SeenCard> cards() const;
  /// The first of them that another program uses; null if none.
  [[nodiscard]] const SeenCard* contested_card() const;
};

struct Advice {
  Finding finding;
  /// The share of the GPUs' time that is at stake.
  double effect = 0;
  /// What the verdict calls it, if it holds the GPUs back now.
  std::string limit;
};

/// With the source of the cell that it rests on.
Finding finding_on(const CellResult& cell, std::string kind, const std::string& text, std::string fix = "");

/// "1.9× the throughput", "4.0% less throughput", or that the change is within noise.
std::string speed_change(const CellResult& from, const CellResult& to);
bool clearly_faster(const CellResult& a, const CellResult& b);

/// Each cause of idle GPUs that matters, and a quota or outside load even where it does not.
std::vector<Advice> limit_advice(const Evidence& evidence);

std::optional<Advice> wait_advice(const Evidence& evidence);
std::optional<Finding> neighbour_finding(const Evidence& evidence);
/// Predicted where it was not measured, or was lost in noise.
Finding break_even_finding(const Evidence& evidence);
/// Always predicted.
Finding cores_finding(const Evidence& evidence);

std::vector<Advice> placement_advice(const Evidence& evidence);

/// From the links as they read while they were copying, and the rates that the copies got.
std::vector<Advice> link_advice(const Evidence& evidence);

/// The verdict; what applies now, the largest effect first; what would apply in other conditions; then caveats.
std::vector<Finding> advice_on(const Result& result, const Surroundings& seen);

}  // namespace hostpace
