#include "wait/sleep_trial.hpp"

#include <algorithm>

namespace hostpace::wait {
namespace {

// The first step of each run still feels the run before, and is not timed.
constexpr int waits_in_run = 4;
constexpr int waits_between_trials = 4096;

constexpr double most_loss_of_allowance = 1.25;
// Less is not worth a whole core, however short the step.
constexpr Time least_loss = 2500ns;
// Less code between two waits cannot lose that much.
constexpr Time least_host_time = 15us;

// Steps that vary by more than the loss lead to polling in about one trial of a hundred.
constexpr int score_for_loss = 1;
constexpr int score_for_no_loss = -2;
constexpr int score_to_poll = 8;
constexpr int score_to_sleep = -3;
constexpr int most_turns = 24 * 2 * waits_in_run;
// Those of a linear congruential generator.
constexpr std::uint32_t draw_factor = 1'664'525;
constexpr std::uint32_t draw_increment = 1'013'904'223;

// Polling may itself be why it must stop, as when it uses up a quota.
constexpr int rest_growth = 4;
constexpr int longest_rest = 8 * waits_between_trials;

}  // namespace

bool SleepTrial::polls(Time now, Time host_time, bool may_poll, double allowance) {
  if (!may_poll) {
    if (polls_) rest_after_refusal_ = std::min(rest_after_refusal_ * rest_growth, longest_rest);
    conclude(false, polls_ ? rest_after_refusal_ : std::max(rest_, first_rest));
  }
  if (rest_ == 0 && turn_ == 0 && !polls_ && host_time < least_host_time) conclude(false, waits_between_trials);
  if (rest_ == 0) return take_turn(now, allowance);
  if (--rest_ == 0 && polls_) rest_after_refusal_ = first_rest;
  return polls_;
}

bool SleepTrial::take_turn(Time now, double allowance) {
  const int turn = turn_++ % (2 * waits_in_run);
  const Time step = (now - since_) / (waits_in_run - 1);
  if (turn % waits_in_run == 1) since_ = now;
  if (turn == waits_in_run) step_in_first_run_ = step;
  if (turn == 0 && turn_ > 1) {
    const Time loss = first_run_polls() ? step - step_in_first_run_ : step_in_first_run_ - step;
    score_ +=
        loss > std::max(step * allowance * most_loss_of_allowance, least_loss) ? score_for_loss : score_for_no_loss;
  }
  if (turn == 0) draw_ = draw_ * draw_factor + draw_increment;

  const bool is_open = score_ > score_to_sleep && score_ < score_to_poll && turn_ <= most_turns;
  if (is_open) return (turn < waits_in_run) == first_run_polls();
  conclude(score_ >= score_to_poll, waits_between_trials);
  return polls_;
}

void SleepTrial::conclude(bool polls, int rest) {
  polls_ = polls;
  rest_ = rest;
  turn_ = score_ = 0;
}

}  // namespace hostpace::wait
