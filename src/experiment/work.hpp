#pragma once

#include "input/named.hpp"

namespace hostpace {

/// What a kernel does. A timed one is a single thread that watches the clock; the others fill the card.
HOSTPACE_NAMED_ENUM(Work, timed, stream_fp64, ntt, permutations)

}  // namespace hostpace
