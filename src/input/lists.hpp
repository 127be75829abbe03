// Lists of values as people type them: "1,2,4", "1-8", "200us, 1ms".
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace hostpace {

/// Calls `take` with each value between the commas, and with each number of a range such as "1-8" or "1..8".
/// Throws an InputError where a comma is likely to be part of a number, as in "1,024" or "0,05ms"; and adds a hint to
/// one from `take` where it may be.
void for_each_listed(std::string_view list, const std::function<void(const std::string&)>& take);

/// "0.5ms" for "0,5ms": the one value that a list of two would be, if its comma were a decimal one.
std::optional<std::string> with_decimal_point(std::string_view list);

}  // namespace hostpace
