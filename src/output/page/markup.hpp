// The pieces of a page. Whatever text they are given stays text.
#pragma once

#include <string>
#include <string_view>

#include "output/chart.hpp"
#include "results/result.hpp"

namespace hostpace {

std::string html_text(std::string_view text);
/// Empty if the text is.
std::string element(std::string_view tag, std::string_view text);
std::string badge(Source source);

/// Bars as plain HTML, which needs no script and follows the page's width and theme.
std::string bars_html(const Bars& bars);

/// These two give what the page's scripts draw, as JSON that is safe inside a script element. For assets/draw.js.
std::string chart_data(const Chart& chart);
/// For assets/sweep.js, which makes charts of the cells. Empty if fewer than two have figures.
std::string sweep_data(CellGroup cells);

}  // namespace hostpace
