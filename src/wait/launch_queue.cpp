#include "wait/launch_queue.hpp"

#include <algorithm>
#include <utility>

namespace hostpace::wait {
namespace {

constexpr std::uint64_t few_launches = 192;
// By then sleeps have grown to their safe length, and a full queue would have let a second launch in.
constexpr std::uint64_t most_waiting_in_a_row = 12;
// Where each launch waits for its own kernel, a few may still seem not to, as when their thread loses the core.
constexpr std::uint64_t most_fitted_by_chance = 7;
constexpr std::uint64_t presuming_interval_growth = 8;

constexpr Time first_queue_sleep = 50us;
// No card runs a full queue in less.
constexpr Time safe_queue_sleep = 2ms;
constexpr double queue_sleep_of_elapsed = 1.0 / 32;

// Launching goes slowly for a while after each sleep, so fewer and longer ones save CPU. They are earned as this share
// of the time slept since the queue last ran low, which is then the most that a run of short kernels can cost.
constexpr double earned_of_sleep = 0.01;
constexpr Time most_earned = 14ms;
// Long sleeps stay close to the length that frees a few places.
constexpr double long_sleep_step = 1.25;

// Copies, records and graphs take places that are not counted here. So the queue is taken to run low at this share of
// the launches that fitted after one very long sleep, which is taken soon and then seldom.
constexpr double low_share = 0.75;
constexpr Time sounding_sleep = 32ms;
constexpr Time slept_between_soundings = 5s;

}  // namespace

void LaunchQueue::record_fitted(std::uint64_t fitted) {
  if (fitted > most_fitted_by_chance && sleep_ > first_queue_sleep) is_presumed_ = false;
  waiting_in_a_row_ = fitted == 1 || is_presumed_ ? waiting_in_a_row_ + 1 : 0;
  if (waiting_in_a_row_ > most_waiting_in_a_row && std::exchange(is_presumed_, false)) sleep_ = {};
  if (std::exchange(sounding_, false)) {
    low_at_ = std::min(static_cast<std::uint64_t>(static_cast<double>(fitted) * low_share), many_launches);
    return;
  }
  if (fitted >= low_at_) earned_ = {};
  if (fitted >= many_launches) sleep_ = first_queue_sleep;
  if (sleep_ < safe_queue_sleep) {
    if (fitted < few_launches) sleep_ *= 2;
  } else {
    sleep_ = fitted < few_launches ? sleep_ * long_sleep_step : sleep_ / long_sleep_step;
  }
}

std::optional<Time> LaunchQueue::sleep_in(std::uint64_t launch, Time elapsed) {
  const std::uint64_t fitted = launch - std::exchange(last_waiting_, launch);
  if (fitted > 0) record_fitted(fitted);
  if (waiting_in_a_row_ > most_waiting_in_a_row) sleep_ = std::min(sleep_, first_queue_sleep);
  nearly_full_ = sleep_ > Time{} && waiting_in_a_row_ <= most_waiting_in_a_row;
  if (!nearly_full_) return std::nullopt;

  sleep_ = std::min(sleep_, safe_queue_sleep + earned_);
  if (until_sounding_ <= Time{} && fitted > 1 && sleep_ >= safe_queue_sleep) {
    until_sounding_ = slept_between_soundings;
    sounding_ = true;
    return sounding_sleep;
  }
  const Time length = std::max(sleep_, std::min(elapsed * queue_sleep_of_elapsed, safe_queue_sleep));
  until_sounding_ -= length;
  if (low_at_ > 0 && waiting_in_a_row_ == 0) earned_ = std::min(earned_ + length * earned_of_sleep, most_earned);
  return length;
}

std::optional<Time> LaunchQueue::sleep_after(std::uint64_t launch) {
  const std::uint64_t fitted = launch - last_waiting_;
  // Only a launch that waits shows that the queue is still full.
  if (!std::exchange(nearly_full_, false) || fitted <= 1 || fitted >= many_launches) return std::nullopt;
  last_waiting_ = launch;
  record_fitted(fitted);
  return sleep_ = std::min(sleep_, safe_queue_sleep + earned_);
}

void LaunchQueue::presume_deep() {
  if (sleep_ > Time{} || last_waiting_ < presumes_from_) return;
  presumes_from_ = std::max(last_waiting_, many_launches) * presuming_interval_growth;
  is_presumed_ = true;
  sleep_ = first_queue_sleep;
  waiting_in_a_row_ = 0;
}

void LaunchQueue::note_wait() {
  nearly_full_ = sounding_ = false;
  earned_ = {};
  until_sounding_ = std::max(until_sounding_, slept_before_sounding);
}

}  // namespace hostpace::wait
