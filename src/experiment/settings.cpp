#include "experiment/settings.hpp"

#include <limits>

namespace hostpace {

std::span<const Setting> all_settings() {
  constexpr int most_repeats = 1000;
  using Text = std::optional<std::string>;
  static const std::vector<Setting> all{
      {"backend", "auto, cuda or emulated; auto uses CUDA when there is a GPU",
       [](Settings& to, std::string_view text) { to.backend = parse_name<BackendKind>("backend", text); },
       [](const Settings& from) { return name_of(from.backend); }},
      {"time", "Length of one trial (200ms), stretched to fit long steps",
       [](Settings& to, std::string_view text) { to.time = parse_duration(text, 1ms, 1h); },
       [](const Settings& from) { return to_text(from.time); }},
      {"repeats", "Trials of each cell; by default 3 to 10, until its interval is tight",
       [](Settings& to, std::string_view text) { to.repeats = static_cast<int>(parse_count(text, 1, most_repeats)); },
       [](const Settings& from) { return from.repeats ? Text{std::to_string(*from.repeats)} : Text{}; }},
      {"seed", "Seeds the order of trials and the jitter (1)",
       [](Settings& to, std::string_view text) {
         to.seed = static_cast<std::uint32_t>(parse_count(text, 0, std::numeric_limits<std::uint32_t>::max()));
       },
       [](const Settings& from) { return std::to_string(from.seed); }},
      {"time-limit", "Stop repeating after this long, once each cell has two trials",
       [](Settings& to, std::string_view text) { to.time_limit = parse_duration(text, 1ms, 720h); },
       [](const Settings& from) { return from.time_limit ? Text{to_text(*from.time_limit)} : Text{}; }},
  };
  return all;
}

}  // namespace hostpace
