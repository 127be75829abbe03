// How cells are measured. Unlike an axis, a setting has one value for a whole run.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "input/named.hpp"
#include "input/units.hpp"

namespace hostpace {

enum class BackendKind { automatic, cuda, emulated };
template <>
inline const std::vector<std::string> names_of<BackendKind>{"auto", "cuda", "emulated"};

struct Settings {
  BackendKind backend = BackendKind::automatic;
  /// One trial's window, before it is stretched to fit long steps.
  Duration time = 200ms;
  /// Unset: until each cell's interval is tight.
  std::optional<int> repeats;
  std::uint32_t seed = 1;
  /// No trial beyond a cell's first few is started if it would end later than this.
  std::optional<Duration> time_limit;

  bool operator==(const Settings&) const = default;
};

struct Setting {
  std::string name;
  std::string help;
  std::function<void(Settings&, std::string_view)> set;
  std::function<std::optional<std::string>(const Settings&)> text;
};

/// Every setting, declared once for flags, experiment files and result files.
std::span<const Setting> all_settings();

}  // namespace hostpace
