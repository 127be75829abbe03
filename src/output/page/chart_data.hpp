// What the page's scripts draw, as JSON that is safe inside a script element.
#pragma once

#include <string>

#include "output/document.hpp"

namespace hostpace {

/// For assets/draw.js.
std::string chart_data(const Chart& chart);
/// For assets/sweep.js, which makes charts of the cells. Empty if fewer than two have figures.
std::string sweep_data(CellGroup cells);

}  // namespace hostpace
