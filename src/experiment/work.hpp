#pragma once

#include "input/named.hpp"

namespace hostpace {

/// What a kernel does. A timed one is a single thread that watches the clock; the others fill the card.
enum class Work { timed, stream_fp64, ntt, permutations };
template <>
inline const std::vector<std::string> names_of<Work>{"timed", "stream-fp64", "ntt", "permutations"};

}  // namespace hostpace
