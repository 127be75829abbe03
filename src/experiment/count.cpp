#include "experiment/count.hpp"

#include <algorithm>

#include "input/error.hpp"

namespace hostpace {

Count::Count(std::string_view text, int least, int most, std::span<const std::string> relative_to)
    : least_(least), most_(most) {
  std::string typed = trimmed(text);
  const bool relative =
      !relative_to.empty() && !typed.empty() &&
      (std::isalpha(static_cast<unsigned char>(typed[0])) != 0 || typed.find('*') != std::string::npos);
  if (!relative) {
    times_ = static_cast<int>(parse_count(typed, least, most));
    return;
  }
  constexpr std::string_view cap = " up to ";
  if (const auto at = typed.find(cap); at != std::string::npos) {
    cap_ = static_cast<int>(parse_count(typed.substr(at + cap.size()), least, most));
    typed.erase(at);
  }
  const auto factors = split(typed, '*');
  const auto fraction = split(factors.back(), '/');
  if (factors.size() > 2 || fraction.size() > 2) {
    throw InputError("{} is not a count such as 4, 2*{} or {}/2", in_quotes(text), relative_to.back(),
                     relative_to.back());
  }
  base_ = relative_to[index_of_name("count", fraction.front(), relative_to)];
  if (factors.size() == 2) times_ = static_cast<int>(parse_count(factors.front(), 1, most));
  if (fraction.size() == 2) parts_ = static_cast<int>(parse_count(fraction.back(), 1, most));
}

int Count::value(const Config& config, const Capacity& capacity) const {
  if (base_.empty()) return times_;
  const int base = base_ == "cards"  ? capacity.cards
                   : base_ == "cpus" ? capacity.cpus
                   : base_ == "gpus" ? config.gpus
                                     : config.cores;
  const int count = std::max((base * times_ + parts_ - 1) / parts_, least_);
  if (!cap_ && count > most_) {
    throw InputError("{} times {} is {} here, and the limit is {}; add \"up to {}\"", times_, base_, count, most_,
                     most_);
  }
  return std::min(count, cap_.value_or(count));
}

}  // namespace hostpace
