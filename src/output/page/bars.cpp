#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "output/page/markup.hpp"
#include "output/result_views.hpp"

namespace hostpace {
namespace {

// The style sheet's colours, less those that could pass for a tone's.
constexpr std::array part_colours{"series-5", "series-4", "series-2", "series-6", "series-8", "series-7", "series-0"};
// One wide interval must not shorten every bar.
constexpr double most_room_for_intervals = 1.25;

double length_of(const Bars::Part& part) {
  return std::isfinite(part.value.value) ? std::max(part.value.value, 0.0) : 0;
}

class BarsWriter {
 public:
  explicit BarsWriter(const Bars& bars) : unit_(bars.unit.starts_with('%') ? bars.unit : " " + bars.unit) {
    double reach = 0;
    for (const Bars::Bar& bar : bars.bars) {
      scale_ = std::max(scale_, sum_of(bar.parts, length_of));
      if (has_whisker(bar)) reach = std::max(reach, bar.parts.front().value.high);
    }
    scale_ = std::clamp(reach, scale_, scale_ * most_room_for_intervals);
    if (bars.unit == "%") scale_ = std::max(scale_, 100.0);
  }

  std::string html_of(const Bars::Bar& bar) {
    const bool alone = bar.parts.size() == 1;
    std::string track;
    std::string key;
    for (const Bars::Part& part : bar.parts) {
      const std::string_view colour = colour_of(part, alone);
      const std::string figure = html_text(fmt::format("{} {}{}", part.name, rounded(part.value.value), unit_));
      track += fmt::format(R"html(<i style="width:{:.2f}%;--colour:var(--{})" title="{}"></i>)html",
                           share_of(length_of(part)), colour, figure);
      key += fmt::format(R"html(<li><i style="--colour:var(--{})"></i>{})html", colour, figure);
    }
    if (has_whisker(bar)) {
      const Estimate& value = bar.parts.front().value;
      track +=
          fmt::format(R"(<u style="left:{:.2f}%;right:{:.2f}%"></u>)", share_of(value.low), 100 - share_of(value.high));
    }
    return fmt::format(
        "<div class=\"bar {}{}\"><p><span>{}{}</span><span class=\"figure\">{}</span></p>\n"
        "<div class=\"track\">{}</div>{}{}</div>\n",
        name_of(bar.source), bar.winner ? " winner" : "", html_text(bar.name), bar.winner ? " ★ best" : "",
        alone ? html_text(with_interval(bar.parts.front().value) + unit_) : "", track,
        alone ? "" : "<ul class=\"key\">" + key + "</ul>", element("small", bar.note));
  }

 private:
  static bool has_whisker(const Bars::Bar& bar) {
    return bar.parts.size() == 1 && bar.parts.front().value.has_interval();
  }

  [[nodiscard]] double share_of(double value) const {
    return scale_ > 0 ? std::clamp(value / scale_, 0.0, 1.0) * 100 : 0;
  }

  /// A name has the same colour in every bar. Several parts of one tone would run together, so only `good` stays.
  std::string_view colour_of(const Bars::Part& part, bool alone) {
    if (part.tone == Tone::good) return "good";
    if (part.tone == Tone::quiet) return "edge";
    if (alone) return part.tone == Tone::bad ? "bad" : "accent";
    const std::size_t index = colours_.emplace(part.name, colours_.size()).first->second;
    return part_colours.at(index % part_colours.size());
  }

  std::string unit_;
  double scale_ = 0;
  std::map<std::string, std::size_t> colours_;
};

}  // namespace

std::string bars_html(const Bars& bars) {
  if (bars.bars.empty()) return "";
  BarsWriter writer{bars};
  const auto sources = mapped<std::set>(bars.bars, &Bars::Bar::source);
  const std::string rows = sum_of(bars.bars, [&](const Bars::Bar& bar) { return writer.html_of(bar); });
  return fmt::format("<figure class=\"bars{}\"><figcaption>{}{}</figcaption>\n{}<small>{}</small></figure>\n",
                     sources.contains(Source::predicted) ? " predicted" : "", element("b", bars.title),
                     element("p", bars.note), rows, " " + joined(mapped(sources, badge), " "));
}

}  // namespace hostpace
