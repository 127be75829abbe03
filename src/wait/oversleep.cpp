#include "wait/oversleep.hpp"

#include <algorithm>

namespace hostpace::wait {
namespace {

// Below about 100 µs no deep idle state pays off, so all such sleeps behave alike.
constexpr Time first_band = longest_warm_sleep / 2;
constexpr double band_ratio = 1.42;

// Idle states are chosen by the sleeps before, so the first few of a new length wake as late as the old one did. They
// are judged together, by their median.
constexpr int first_samples = 10;

// Each sample moves a quantile by a share of itself: large at first, then small enough to ignore outliers.
constexpr double first_gain = 1.0;
constexpr double settled_gain = 0.1;
constexpr int settling_samples = 16;
constexpr double low_quantile = 0.15;
constexpr double high_quantile = 0.9;
constexpr double declined_decay = 0.9995;
constexpr Time least_estimate = 500ns;

Time track(Time estimate, Time sample, double quantile, double gain) {
  const Time moved = sample > estimate ? estimate * (1 + gain * quantile) : estimate / (1 + gain * (1 - quantile));
  return std::max(moved, least_estimate);
}

}  // namespace

std::size_t Oversleep::band(Time distance) {
  std::size_t index = 0;
  for (Time limit = first_band; distance > limit && index + 1 < bands; limit *= band_ratio) ++index;
  return index;
}

void Oversleep::record(Time distance, Time late) {
  Estimate& estimate = estimates_[band(distance)];
  const double gain = first_gain + (settled_gain - first_gain) * estimate.samples / settling_samples;
  estimate.samples = std::min(estimate.samples + 1, settling_samples);
  estimate.typical = track(estimate.typical, late, 0.5, gain);
  estimate.low = std::min(track(estimate.low, late, low_quantile, gain), estimate.typical);
  estimate.high = estimate.samples <= first_samples
                      ? estimate.typical * (Estimate{}.high / Estimate{}.typical)
                      : std::max(track(estimate.high, late, high_quantile, gain), estimate.typical);
}

void Oversleep::record_declined(Time distance) {
  Estimate& estimate = estimates_[band(distance)];
  estimate.typical = std::max(estimate.typical * declined_decay, least_estimate);
  estimate.low = std::min(estimate.low, estimate.typical);
  estimate.high = std::max(estimate.high * declined_decay, estimate.typical);
}

}  // namespace hostpace::wait
