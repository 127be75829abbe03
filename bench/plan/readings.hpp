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

/// Gives `config` the value of each axis that the reading has.
void set_axes(Config& config, const Reading& reading);

}  // namespace hostpace::bench
