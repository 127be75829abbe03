// What a chart shows. The page decides how it looks, and shows each series' source.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "results/result.hpp"

namespace hostpace {

/// What a colour says, where it must be the same on every page.
HOSTPACE_NAMED_ENUM(Tone, plain, good, bad, quiet)

/// Lines and points.
struct Chart {
  struct Scale {
    std::string title;
    bool logarithmic = false;
    std::map<double, std::string> ticks;  ///< Empty for round numbers.
  };
  struct Point {
    double x;
    Estimate y;
    std::string label;  ///< Shown when the point is touched.
  };
  struct Series {
    /// A guide is a line to read the others against, such as a roof. Its name is written beside it.
    enum class Style { line, points, guide };
    std::string name;
    Source source;
    Style style;
    std::vector<Point> points;
    Tone tone = Tone::plain;
  };

  std::string title;
  std::string note;
  Scale x, y;
  std::vector<Series> series;
};

/// Horizontal bars on one scale.
struct Bars {
  struct Part {
    std::string name;
    Estimate value;
    Tone tone = Tone::plain;
  };
  struct Bar {
    std::string name;
    Source source;
    /// Laid end to end. A part that is alone shows its interval.
    std::vector<Part> parts;
    std::string note;
    bool winner = false;
  };

  std::string title;
  std::string note;
  std::string unit;
  std::vector<Bar> bars;
};

using Picture = std::variant<Chart, Bars>;

}  // namespace hostpace
