#include "wait/giving_way.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hostpace::wait {
namespace {

// A shift of phase gains in later steps too.
constexpr double credit_of_unused_time = 2;
// It bounds the latency that a program can lose.
constexpr Time longest_given = 50ms;
// Among threads that roam, one that is not waiting may be working on another core.
constexpr int least_steps_in_lineup = 8;
constexpr double waiter_forgotten_in_step = 1.0 / 32;
constexpr double just_begun_of_host_time = 0.1;

bool is_power_of_four(unsigned number) { return std::has_single_bit(number) && std::countr_zero(number) % 2 == 0; }

}  // namespace

void GivingWay::follow(std::uint64_t lineup) {
  if (lineup != lineup_) *this = {};
  lineup_ = lineup;
}

void GivingWay::record_sleep(Time length, Fellows fellows) {
  follow(fellows.lineup);
  most_waiting_ = std::max<double>(most_waiting_, fellows.waiting);
  beside_work_ += std::exchange(latest_sleep_, length);
  if (fellows.waiting < most_waiting_) return;
  credit_ += length * credit_of_unused_time;
  beside_work_ = latest_sleep_ = {};
}

Time GivingWay::longest_delay(Time host, Fellows fellows) {
  follow(fellows.lineup);
  steps_in_lineup_ = std::min(steps_in_lineup_ + 1, least_steps_in_lineup);
  credit_ = std::min({credit_, host, longest_given});
  most_waiting_ -= waiter_forgotten_in_step;
  if (fellows.waiting >= most_waiting_ || steps_in_lineup_ < least_steps_in_lineup) return {};
  // Waits that keep ending together are tied to each other, as by an all-reduce. No delay parts them, and beside real
  // work each one loses. So it is tried ever more seldom.
  ended_together_ = beside_work_ < host * just_begun_of_host_time ? ended_together_ + 1 : 0;
  return ended_together_ == 0 || is_power_of_four(ended_together_) ? credit_ : Time{};
}

}  // namespace hostpace::wait
