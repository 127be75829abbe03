#include "input/lists.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <optional>

#include "input/error.hpp"
#include "input/units.hpp"
#include "input/words.hpp"

namespace hostpace {
namespace {

constexpr std::int64_t most_listed = 100'000;
constexpr std::int64_t highest_in_range = 1'000'000'000;
constexpr std::size_t digits_in_group = 3;

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}
bool is_digits(std::string_view text) { return !text.empty() && leading_digits(text) == text.size(); }

/// What to write if the comma between these two is inside one number. Empty if it cannot be.
std::string as_one_number(const std::string& before, const std::string& after) {
  if (!is_digits(before) || leading_digits(after) == 0 || after.find('.') != std::string::npos) return "";
  const bool thousands = leading_digits(after) == digits_in_group && !before.starts_with('0');
  return thousands ? fmt::format("{0}{1} or {0}.{1}", before, after) : fmt::format("{}.{}", before, after);
}

std::optional<std::pair<std::int64_t, std::int64_t>> range_in(std::string item) {
  for (const char* dash : {"...", "..", "\u2013", " to "}) boost::replace_all(item, dash, "-");
  const auto ends = split(item, '-');
  if (ends.size() != 2 || !is_digits(ends[0]) || !is_digits(ends[1])) return std::nullopt;
  const std::pair range{parse_count(ends[0], 0, highest_in_range), parse_count(ends[1], 0, highest_in_range)};
  if (range.first > range.second) throw InputError("{} runs backwards; give {}-{}", in_quotes(item), ends[1], ends[0]);
  return range;
}

}  // namespace

void for_each_listed(std::string_view list, const std::function<void(const std::string&)>& take) {
  const auto items = split(list, ',');
  for (std::size_t index = 0; index < items.size(); ++index) {
    const std::string& item = items[index];
    if (item.empty()) throw InputError("{} has an empty value; separate values with single commas", in_quotes(list));
    // Nobody starts a value of a list with a needless zero.
    if (index == 0 || !item.starts_with('0') || leading_digits(item) < 2) continue;
    if (const std::string one = as_one_number(items[index - 1], item); !one.empty())
      throw InputError("in {}, a comma separates values; for one number, write {}", in_quotes(list), one);
  }

  std::int64_t count = 0;
  for (const std::string& item : items) {
    const auto range = range_in(item);
    count += range ? range->second - range->first + 1 : 1;
    if (count > most_listed) throw InputError("{} has more than {} values", in_quotes(list), most_listed);
    try {
      if (!range) take(item);
      for (auto [number, last] = range.value_or(std::pair{1, 0}); number <= last; ++number)
        take(std::to_string(number));
    } catch (const InputError& error) {
      if (range) throw InputError("{} stands for each number in it, and {}", in_quotes(item), error.what());
      const std::string one = items.size() == 2 ? as_one_number(items[0], items[1]) : "";
      if (one.empty()) throw;
      throw InputError("{}. A comma separates values; for one number, write {}", error.what(), one);
    }
  }
}

std::optional<std::string> with_decimal_point(std::string_view list) {
  const auto items = split(list, ',');
  if (items.size() != 2 || trimmed(list) != items[0] + "," + items[1] || as_one_number(items[0], items[1]).empty())
    return std::nullopt;
  return items[0] + "." + items[1];
}

}  // namespace hostpace
