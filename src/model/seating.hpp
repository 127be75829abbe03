// Which of a cell's threads share which core.
#pragma once

#include "model/core_sharing.hpp"
#include "model/script.hpp"

namespace hostpace {

struct Seating {
  const Config& config;
  /// On average. They go wherever there is most room.
  double loaders_at_work = 0;

  /// The threads that are dealt over the cores. A pinned worker takes all of its GPU's with it.
  [[nodiscard]] int seats() const;
  /// Whether Linux evens out the load, which is otherwise dealt.
  [[nodiscard]] bool is_balanced() const;
  [[nodiscard]] Company company_on(int core) const;
  [[nodiscard]] Company company_of(std::size_t worker) const;

  /// For a GPU with several threads: its share of the cell's cores, or else all who share its one core. It has no load.
  [[nodiscard]] Scene scene_of(int gpu) const;
  /// The mean number of busy threads in that scene. Loaders at work count as load.
  [[nodiscard]] double busy_beside(int gpu) const;
};

}  // namespace hostpace
