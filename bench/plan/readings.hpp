// Tables of measurements, as CSV without quoting.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace hostpace::bench {

/// Its values, by their columns' titles.
using Reading = std::map<std::string, std::string>;
std::vector<Reading> load_readings(const std::string& path);
std::string readings_text(std::span<const Reading> readings, const std::vector<std::string>& titles);

/// A job's own clock, over several visits.
struct Visits {
  double steps = 0;
  double seconds = 0;
  std::vector<double> rates;

  void add(const Reading& visit);
  [[nodiscard]] double rate() const { return seconds > 0 ? steps / seconds : 1; }
  /// The standard error of that, as a share of it.
  [[nodiscard]] double noise() const;
};

/// Gives `config` the value of each axis that the reading has.
void set_axes(Config& config, const Reading& reading);

}  // namespace hostpace::bench
