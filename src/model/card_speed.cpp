// How long work that was timed on one card would take on another.
#include "model/workload.hpp"

namespace hostpace::cards {
namespace {

/// Assumed: about what the shortest kernels of a program take.
constexpr Duration shortest_kernel = 2us;

}  // namespace

bool is_same_card(const Spec& a, const Spec& b) { return a.name == b.name && !a.probed && !b.probed; }

Estimate card_speedup(const Spec& from, const Spec& to, const Workload& work) {
  const double speedup = work.cost(from).time / work.cost(to).time;
  const double error = is_same_card(from, to) ? 1 : work.error;
  return {speedup, speedup / error, speedup * error};
}

Estimate kernel_stretch(Duration kernel, const Spec& from, const Spec& to, const Workload& work) {
  if (is_same_card(from, to)) return {1, 1, 1};
  const double fixed = kernel > shortest_kernel ? Seconds{shortest_kernel} / kernel : 1;
  const double by_clock = work.cost(from).ceilings.mhz / work.cost(to).ceilings.mhz;
  const double stretch = fixed * by_clock + (1 - fixed) / card_speedup(from, to, work).value;
  return {stretch, stretch / work.error, stretch * work.error};
}

}  // namespace hostpace::cards
