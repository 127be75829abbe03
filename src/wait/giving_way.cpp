#include "wait/giving_way.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hostpace::wait {
namespace {

// A shift of phase gains in later steps too.
constexpr double credit_of_unused_time = 2;
constexpr double most_given_of_host_time = 1.5;
// It bounds the latency that a program can lose.
constexpr Time longest_given = 50ms;
// Among threads that roam, one that is not waiting may be working on another core.
constexpr int least_steps_in_lineup = 8;
constexpr double waiter_forgotten_in_step = 1.0 / 32;
constexpr double just_begun_of_host_time = 0.1;
// A delay that runs out still shifts the phase, and on a nearly full core many do.
constexpr int failures_forgiven = 16;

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
  credit_ = std::min({credit_, host * most_given_of_host_time, longest_given});
  most_waiting_ -= waiter_forgotten_in_step;
  if (fellows.waiting >= most_waiting_ || steps_in_lineup_ < least_steps_in_lineup) return {};
  ended_together_ = beside_work_ < host * just_begun_of_host_time;
  const bool can_succeed = credit_ >= host - beside_work_;
  return trust_ > 0 || (can_succeed && is_power_of_four(++chances_without_trust_)) ? credit_ : Time{};
}

void GivingWay::record_delay(Time delay, bool other_finished) {
  credit_ -= delay;
  const bool has_worked = other_finished && !ended_together_;
  trust_ = has_worked ? failures_forgiven : std::max(trust_ - 1, 0);
  if (has_worked) chances_without_trust_ = 0;
}

}  // namespace hostpace::wait
