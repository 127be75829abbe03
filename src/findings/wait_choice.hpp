// The one chooser of waits, for stand-ins, jobs and predictions alike.
#pragma once

#include <optional>
#include <span>

#include "findings/comparable.hpp"

namespace hostpace {

struct Candidate {
  WaitMode wait;
  Estimate speed;
  Estimate cpu;  ///< CPU time over wall time.
  bool is_predicted = false;
};

/// Without those that prove nothing: one trial, or a blocking wait that never slept.
CellGroup contenders(CellGroup cells);
std::vector<Candidate> candidates_of(const CellGroup& cells);
/// The groups of two or more contenders that differ in their wait alone, each in the order of WaitMode.
std::vector<CellGroup> wait_situations(const Comparable& sweep);

/// Wide intervals must not let a wait that looks much slower win on CPU.
inline constexpr double most_loss_for_thrift = 0.03;
/// A smaller saving of CPU is not worth acting on.
inline constexpr double least_cpu_difference = 0.1;

/// Noise above this share could hide a difference that matters.
inline constexpr double much_noise = 0.1;
/// The widest half-interval of their speeds, as a share.
double noise_of(std::span<const Candidate> candidates);

/// Whether `a` `counts_as_faster` than `b`.
bool faster(const Candidate& a, const Candidate& b);
/// Whether using `b` in place of `a` clearly frees CPU.
bool hungrier(const Candidate& a, const Candidate& b);
/// The fastest of those that take under half the CPU of `best`, unless that halves the speed too.
std::optional<std::size_t> thrifty_alternative(std::span<const Candidate> candidates, const Candidate& best);

struct Choice {
  std::size_t best;
  /// Those that cannot be told from it, in speed or in CPU.
  std::vector<std::size_t> equals;
};

/// The fastest, unless another is as fast within noise and clearly uses less CPU. Among equals, CUDA's default.
/// The order of the candidates does not matter.
Choice choose_wait(std::span<const Candidate> candidates);

/// " (no difference from spin, yield)", or nothing if it has no equals.
std::string equals_remark(std::span<const Candidate> candidates, const Choice& choice);

}  // namespace hostpace
