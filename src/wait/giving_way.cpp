#include "wait/giving_way.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hostpace::wait {
namespace {

// Neighbours take some of the host's time, and a second thread may do half of the work, as in a backward pass.
constexpr double least_work_of_host_time = 0.2;
constexpr double least_work_of_slice = 0.5;
constexpr double work_gain = 0.25;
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
constexpr int failures_for_success = 8;
constexpr int failures_forgiven = 16;

bool is_power_of_four(unsigned number) { return std::has_single_bit(number) && std::countr_zero(number) % 2 == 0; }

}  // namespace

void GivingWay::follow(std::uint64_t lineup) {
  if (std::exchange(lineup_, lineup) == lineup) return;
  steps_in_lineup_ = trust_ = 0;
  most_waiting_ = 0;
  credit_ = {};
}

void GivingWay::record_work(Time cpu_time, Time between) {
  const Time before = std::exchange(cpu_time_, cpu_time);
  // The time since the last call may span many steps, or a fork.
  worked_ += (std::clamp(cpu_time - before, Time{}, between) - worked_) * work_gain;
  between_ += (between - between_) * work_gain;
}

bool GivingWay::is_fellow(Time slice) const {
  return worked_ > slice * least_work_of_slice && worked_ > between_ * least_work_of_host_time;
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
  if (trust_ > 0 || (other_finished_ && !ended_together_)) return credit_;
  const bool can_succeed = credit_ >= host - beside_work_;
  return can_succeed && is_power_of_four(++chances_without_trust_) ? credit_ : Time{};
}

void GivingWay::record_delay(Time delay, bool other_finished) {
  credit_ = std::max(credit_ - delay, Time{});
  other_finished_ = other_finished;
  const bool has_worked = other_finished && !ended_together_;
  trust_ = std::clamp(trust_ + (has_worked ? failures_for_success : -1), 0, failures_forgiven);
  if (has_worked) chances_without_trust_ = 0;
}

}  // namespace hostpace::wait
