// The step loop: the one that every driver and back end runs.
#pragma once

#include <span>

#include "runner/board.hpp"
#include "system/host.hpp"

namespace hostpace {

/// What all the workers of a trial share.
struct Job {
  const Config& config;
  std::uint64_t seed;
  const Host& host;
  Backend& backend;
  const Board& board;
  /// For the loaders of one GPU after another. Empty if they may start anywhere.
  std::vector<int> loader_homes;
};

/// Pins the calling thread, then drives the GPUs of `workers` until the trial stops. Failures go on the board.
/// Its first step begins on `home`, which is among its `cpus`.
void work(const Job& job, std::span<const int> workers, const CpuSet& cpus, const CpuSet& home) noexcept;

void report_failure(const Board& board, int worker, std::string_view reason);

/// A window holds whole rounds, so that both kernel lengths weigh the same in it.
int steps_per_round(const Config& config);

}  // namespace hostpace
