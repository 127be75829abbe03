#include "input/units.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <span>

#include "input/error.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

// The micro sign and the Greek mu look alike, and both get pasted.
constexpr std::array duration_units{Unit{"ns", 1},     Unit{"us", 1e3},   Unit{"\u00b5s", 1e3}, Unit{"\u03bcs", 1e3},
                                    Unit{"usec", 1e3}, Unit{"ms", 1e6},   Unit{"msec", 1e6},    Unit{"s", 1e9},
                                    Unit{"sec", 1e9},  Unit{"min", 60e9}, Unit{"h", 3600e9}};
constexpr std::array byte_units{Unit{"GiB", 1 << 30}, Unit{"GB", 1e9}, Unit{"MiB", 1 << 20}, Unit{"MB", 1e6},
                                Unit{"KiB", 1 << 10}, Unit{"kB", 1e3}, Unit{"B", 1}};

struct Quantity {
  double number;
  std::string unit;
};

Quantity split_quantity(std::string_view typed, std::string_view example) {
  std::string text{typed};
  // Word processors put these between a number and its unit.
  for (const char* space : {"\u00a0", "\u2009", "\u202f"}) boost::replace_all(text, space, " ");
  text = trimmed(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) throw InputError("{} is not {}", in_quotes(typed), example);
  return {number, lower_case(trimmed(std::string_view{text}.substr(static_cast<std::size_t>(rest - text.data()))))};
}

double parse_with_unit(std::string_view text, std::span<const Unit> units, std::string_view example) {
  const auto [number, unit] = split_quantity(text, example);
  if (unit.empty() && number == 0) return 0;
  if (unit.empty()) throw InputError("{} has no unit; give {}", in_quotes(text), example);
  const auto found = std::ranges::find(units, unit, [](const Unit& known) { return lower_case(known.name); });
  if (found == units.end()) throw InputError("{} has an unknown unit; give {}", in_quotes(text), example);
  return number * found->size;
}

template <class Limit>
void require_range(bool within, std::string_view text, const Limit& least, const Limit& most) {
  if (!within) throw InputError("{} is out of range; give {} to {}", in_quotes(text), least, most);
}

}  // namespace

double parse_number(std::string_view text, double least, double most) {
  const auto [number, unit] = split_quantity(text, "a number");
  if (!unit.empty())
    throw InputError("{} is not a plain number, such as {}", in_quotes(text), unit == "%" ? number / 100 : number);
  require_range(number >= least && number <= most, text, least, most);
  return number + 0.0;  // Turns -0 into 0.
}

std::int64_t parse_count(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto [number, unit] = split_quantity(text, "a whole number");
  if (!unit.empty() || number != std::floor(number)) throw InputError("{} is not a whole number", in_quotes(text));
  require_range(number >= static_cast<double>(least) && number <= static_cast<double>(most), text, least, most);
  return static_cast<std::int64_t>(number);
}

Duration parse_duration(std::string_view text, Duration least, Duration most) {
  const std::chrono::duration<double, std::nano> length{
      std::round(parse_with_unit(text, duration_units, "a duration such as 200us, 1.5ms or 2s"))};
  require_range(length >= least && length <= most, text, to_text(least), to_text(most));
  return std::chrono::round<Duration>(length);
}

Bytes parse_bytes(std::string_view text, Bytes most) {
  const double count = std::round(parse_with_unit(text, byte_units, "a size such as 512B, 64KiB, 16MiB or 1GB"));
  require_range(count >= 0 && count <= static_cast<double>(most.count), text, to_text(Bytes{}), to_text(most));
  return {static_cast<std::uint64_t>(count)};
}

std::string to_text(Duration duration) {
  if (duration == Duration{}) return "0";
  const auto [size, unit] = duration >= 1s    ? std::pair{1e9, "s"}
                            : duration >= 1ms ? std::pair{1e6, "ms"}
                                              : std::pair{1e3, "us"};
  return fmt::format("{}{}", static_cast<double>(duration.count()) / size, unit);
}

std::string to_text(Bytes bytes) {
  if (bytes.count == 0) return "0";
  const auto whole = [&](const Unit& unit) { return bytes.count % static_cast<std::uint64_t>(unit.size) == 0; };
  const Unit& unit = *std::ranges::find_if(byte_units, whole);
  return fmt::format("{}{}", bytes.count / static_cast<std::uint64_t>(unit.size), unit.name);
}

std::string rounded(Seconds duration) {
  if (duration >= 120s) return rounded(duration / 60s) + " min";
  if (duration >= 1s) return rounded(duration / 1s) + " s";
  return duration >= 1ms ? rounded(duration / 1ms) + " ms" : rounded(duration / 1us) + " us";
}

std::string rounded(double number) {
  const double size = std::abs(number);
  return fmt::format("{:.{}f}", number, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

std::string percent(double share) { return fmt::format("{:.{}f}%", share * 100, std::abs(share) < 0.0995 ? 1 : 0); }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hostpace
