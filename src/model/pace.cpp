#include "model/pace.hpp"

namespace hostpace {

void MeanPace::add(double share, const Pace& pace) {
  rate_ += share / pace.period;
  busy_ += share * pace.cpu / pace.period;
  stalled_ += share * pace.stall / pace.period;
  was_simulated_ = was_simulated_ || pace.was_simulated;
}

Pace beside_mean(double others, int workers, const std::function<Pace(int)>& beside) {
  const int fewer = static_cast<int>(others);
  if (others == fewer) return beside(fewer);
  const double of_more = (others - fewer) * (workers + fewer + 1) / (workers + others);
  MeanPace mean;
  mean.add(1 - of_more, beside(fewer));
  mean.add(of_more, beside(fewer + 1));
  return mean.pace();
}

}  // namespace hostpace
