#include "bench/plan/readings.hpp"

#include <fmt/ranges.h>

#include "input/files.hpp"
#include "results/estimate.hpp"

namespace hostpace::bench {

std::string figure(double value) { return fmt::format("{:.5g}", value); }

std::vector<Reading> load_readings(const std::string& path) {
  constexpr Bytes largest{64 << 20};
  const auto lines = split(trimmed(read_input(path, largest)), '\n');
  const auto titles = split(lines.front(), ',');
  std::vector<Reading> readings;
  for (const std::string& line : std::span{lines}.subspan(1)) {
    Reading& reading = readings.emplace_back();
    for (std::size_t column = 0; const std::string& value : split(line, ',')) {
      if (!value.empty()) reading[titles.at(column)] = value;
      ++column;
    }
  }
  return readings;
}

std::string readings_text(std::span<const Reading> readings, const std::vector<std::string>& titles) {
  std::string text = fmt::format("{}\n", fmt::join(titles, ","));
  for (Reading reading : readings) {
    std::vector<std::string> values;
    values.reserve(titles.size());
    for (const std::string& title : titles) values.push_back(reading[title]);
    text += fmt::format("{}\n", fmt::join(values, ","));
  }
  return text;
}

void Visits::add(const Reading& visit) {
  const double length = std::stod(visit.at("seconds"));
  rates.push_back(std::stod(visit.at("steps_per_s")));
  seconds += length;
  steps += length * rates.back();
  cpu_seconds += length * std::stod(visit.at("cpu_cores"));
}

double Visits::noise() const { return standard_error(rates) / rate(); }

void Slowdown::add_pair(const Reading& idle, const Reading& visit) {
  is_paired = true;
  baseline.add(idle);
  visits.add(visit);
}

double Slowdown::noise() const {
  if (!is_paired) return std::hypot(visits.noise(), baseline.noise());
  std::vector<double> differences(visits.rates.size());
  std::ranges::transform(visits.rates, baseline.rates, differences.begin(),
                         [&](double rate, double idle) { return rate / visits.rate() - idle / baseline.rate(); });
  return standard_error(differences);
}

void set_axes(Config& config, const Reading& reading) {
  for (const Axis& axis : axes()) {
    if (const auto found = reading.find(axis.field_name()); found != reading.end())
      axis.set(config, found->second + axis.field_unit);
  }
}

}  // namespace hostpace::bench
