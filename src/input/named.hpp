// Enumerations whose values users type and read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/words.hpp"

namespace hostpace {

/// Specialised for each enumeration: its values' names, in order.
template <class Enum>
extern const std::vector<std::string> names_of;

template <class Enum>
const std::string& name_of(Enum value) {
  return names_of<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
Enum parse_name(std::string_view what, std::string_view text) {
  return static_cast<Enum>(index_of_name(what, text, names_of<Enum>));
}

}  // namespace hostpace
