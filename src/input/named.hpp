// Enumerations whose values users type and read.
#pragma once

#include "input/words.hpp"

/// Declares an enumeration whose values are named as they are spelt, with '-' for '_'.
#define HOSTPACE_NAMED_ENUM(Enum, ...) \
  enum class Enum { __VA_ARGS__ };     \
  constexpr std::string_view spelling_of(Enum) { return #__VA_ARGS__; }

namespace hostpace {

/// The names of its values, in order. Specialise it where they do not follow from the spelling.
template <class Enum>
inline const std::vector<std::string> names_of = split(with_hyphens(spelling_of(Enum{})), ',');

template <class Enum>
const std::string& name_of(Enum value) {
  return names_of<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
Enum parse_name(std::string_view what, std::string_view text) {
  return static_cast<Enum>(index_of_name(what, text, names_of<Enum>));
}

}  // namespace hostpace
