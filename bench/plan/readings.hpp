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
std::string figure(double value);
std::vector<Reading> load_readings(const std::string& path);
std::string readings_text(std::span<const Reading> readings, const std::vector<std::string>& titles);

/// A job's own clock, over several visits.
struct Visits {
  double steps = 0;
  double seconds = 0;
  double cpu_seconds = 0;
  std::vector<double> rates;

  void add(const Reading& visit);
  [[nodiscard]] double rate() const { return seconds > 0 ? steps / seconds : 1; }
  /// The standard error of that, as a share of it.
  [[nodiscard]] double noise() const;
};

/// A job's speed in one condition, as a share of that in the condition that it was saved in.
struct Slowdown {
  Visits visits;
  Visits baseline;
  /// Whether each visit has its own of the baseline's, from next to it in time and on the same CPUs.
  bool is_paired = false;

  void add_pair(const Reading& idle, const Reading& visit);
  [[nodiscard]] double value() const { return visits.rate() / baseline.rate(); }
  /// The standard error of that, as a share of it. What the host did to both of a pair is no part of it.
  [[nodiscard]] double noise() const;
};

/// Gives `config` the value of each axis that the reading has.
void set_axes(Config& config, const Reading& reading);

}  // namespace hostpace::bench
