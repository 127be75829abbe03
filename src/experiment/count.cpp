#include <algorithm>
#include <regex>

#include "experiment/axes.hpp"
#include "input/error.hpp"

namespace hostpace {
namespace {

constexpr std::size_t longest_count = 80;

}  // namespace

AxisValue parse_relative_count(std::string_view text, int Config::* member, int least, int most,
                               std::span<const std::string> relative_to) {
  const std::string typed = lower_case(trimmed(text));
  const bool relative = std::ranges::any_of(relative_to, [&](const std::string& base) {
    return typed.find(base) != std::string::npos || typed.find('*') != std::string::npos ||
           (!typed.empty() && std::isalpha(static_cast<unsigned char>(typed[0])) != 0);
  });
  if (!relative) {
    return [member, count = static_cast<int>(parse_count(typed, least, most))](Config& config, const Capacity&) {
      config.*member = count;
    };
  }
  // No name has an x, so that can stand for "times".
  static const std::regex form{R"((?:(\d+) *(?:[*x]|×) *)?([a-wyz]+) *(?:(?:[*x]|×) *(\d+) *)?(?:/ *(\d+) *)?)"
                               R"((?:([-+]) *(\d+) *)?(?: up to +(\d+))?)"};
  std::smatch parts;
  if (typed.size() > longest_count || !std::regex_match(typed, parts, form) || (parts[1].matched && parts[3].matched)) {
    throw InputError("{0} is not a count such as 4, 2*{1}, {1}/2 or {1}+1", in_quotes(text), relative_to.back());
  }
  const auto number = [&](std::size_t part, int from) {
    return parts[part].matched ? std::optional{static_cast<int>(parse_count(parts.str(part), from, most))}
                               : std::nullopt;
  };
  const std::string name = relative_to[index_of_name("count", parts.str(2), relative_to)];
  const int times = number(parts[1].matched ? 1 : 3, 1).value_or(1);
  const int divisor = number(4, 1).value_or(1);
  const int more = number(6, 0).value_or(0) * (parts[5] == "-" ? -1 : 1);
  const auto cap = number(7, least);

  return [=](Config& config, const Capacity& capacity) {
    const int base = name == "cards"  ? capacity.cards
                     : name == "cpus" ? capacity.cpus
                     : name == "gpus" ? config.gpus
                                      : config.cores;
    const int count = std::max((base * times + divisor - 1) / divisor + more, least);
    if (!cap && count > most)
      throw InputError("{0} times {1} is {2} here, and the limit is {3}; add \"up to {3}\"", times, name, count, most);
    config.*member = std::min(count, cap.value_or(count));
  };
}

}  // namespace hostpace
