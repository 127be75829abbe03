// How a launcher, or a container's environment, tells the library what to do.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "wait/modes.hpp"

namespace hostpace::preload {

inline constexpr const char* wait_variable = "HOSTPACE_WAIT";
inline constexpr const char* pin_variable = "HOSTPACE_PIN";
inline constexpr const char* tally_variable = "HOSTPACE_TALLY";

/// Any wait but a rival, or `off`: waits are then counted, and nothing is changed.
using Mode = std::optional<WaitMode>;
inline constexpr Mode off;

constexpr const char* mode_name(Mode mode) { return mode ? traits_of(*mode).name : "off"; }

inline constexpr auto modes = [] {
  std::array<Mode, std::ranges::count(all_waits, false, &WaitTraits::rival) + 1> all{};
  for (std::size_t count = 0; const WaitTraits& wait : all_waits) {
    if (!wait.rival) all[count++] = wait.mode;
  }
  return all;
}();

}  // namespace hostpace::preload
