#include "commands/try/session.hpp"

#include <algorithm>

#include "input/error.hpp"
#include "job/live_trials.hpp"
#include "output/progress.hpp"
#include "output/text.hpp"

namespace hostpace {
namespace {

// Without a --time-limit, no cell gets a third trial or more after this long.
constexpr Duration time_for_each_cell = 4s;
constexpr Duration least_time_for_cells = 16s;
constexpr Duration first_reminder = 90s;
constexpr std::size_t trials_for_comparing = 2;
constexpr int whole_run_repeats = 5;
// With fewer steps, a run's time says more than its rate does.
constexpr int least_steps_for_rate = 20;

MachineRecord machine_of(const Host& host, const JobProfile& profile) {
  MachineRecord machine{.cpu = host.cpu_model(),
                        .kernel = kernel_release(),
                        .cpus = static_cast<int>(place_of(host, profile.usual).cpus.size()),
                        .quota = profile.around.allotment.quota};
  for (const auto& [bus_id, card] : profile.around.cards) machine.gpus.push_back(card.name.empty() ? "GPU" : card.name);
  return machine;
}

}  // namespace

void tell(const std::string& news) { std::fputs(("hostpace: " + terminal_text(news) + "\n").c_str(), stderr); }

JobSession::JobSession(JobRequest request) : request_(std::move(request)) {}

void JobSession::survey(JobObserver& observer) {
  auto profile = survey_job(stage_.host, observer, request_.survey);
  // What a job does last, once its steps have stopped, does not take their place.
  if (profile && (!profile->was_brief || profile_.usual.ranks.empty())) profile_ = std::move(*profile);
  if (!profile_.usual.ranks.empty()) return;
  if (interrupted()) throw std::runtime_error("interrupted before the job had used CUDA");
  const auto failure = run_->failure();
  throw std::runtime_error("nothing was measured: " + (failure ? "the command " + *failure
                                                               : "the command has ended, and " + run_->why_no_calls()));
}

void JobSession::plan_cells() {
  const JobPlace place = place_of(stage_.host, profile_.usual);
  const Config own{.gpus = static_cast<int>(profile_.around.cards.size()),
                   .cores = static_cast<int>(place.cpus.size()),
                   .pin = Pin::none};
  result_ = {.machine = machine_of(stage_.host, profile_), .settings = request_.settings, .complete = false};
  result_.settings.backend = BackendKind::cuda;
  for (const auto& [sweep, config] : request_.cells(own, profile_)) {
    const auto refusal = job_refusal(stage_.host, place, config);
    result_.cells.push_back({.source = source_of(profile_.usual),
                             .sweep = sweep,
                             .config = config,
                             .error = refusal.value_or(""),
                             .refused = refusal.has_value()});
  }
  trials_.assign(result_.cells.size(), {});
}

std::size_t JobSession::place_of_cell(const CellResult& cell) const { return &cell - result_.cells.data(); }

void JobSession::make_trials(
    const std::function<std::optional<JobTrial>(const CellResult&, Duration, std::uint64_t)>& trial,
    Schedule schedule) {
  schedule.run_trial = [&](const CellResult& cell, Duration window, std::uint64_t seed) -> std::optional<Trial> {
    auto made = trial(cell, window, seed);
    if (!made) return std::nullopt;
    return trials_.at(place_of_cell(cell)).emplace_back(std::move(*made)).trial;
  };
  measure(result_, schedule);
}

void JobSession::keep_trials(std::size_t most) {
  for (std::size_t index = 0; index < trials_.size(); ++index) {
    trials_[index].resize(std::min(trials_[index].size(), most));
    set_trials(result_.cells[index], trials_[index], profile_);
  }
}

void JobSession::measure_inside() {
  const bool is_first = !run_;
  JobStart start = request_.start;
  if (!is_first)
    start = {.command = start.command,
             .output = JobStart::Output::kept_aside,
             .is_disposable = true,
             .timeout = start.timeout};
  run_.emplace(stage_, start);
  if (is_first) tell("waiting for the job to become steady");
  std::optional<Duration> last_moment;
  bool has_steps = false;
  Duration remind_at = monotonic_now() + first_reminder;
  const auto remind = [&] {
    if (has_steps || monotonic_now() < remind_at) return;
    remind_at = Duration::max();
    tell(run_->record().saw_cuda() ? "still waiting: no process of the job has repeated a step for long"
                                   : "still waiting: so far, " + run_->why_no_calls());
  };
  JobObserver observer{run_->record(), run_->pid(), [&] {
                         remind();
                         return run_->is_over() || (last_moment && monotonic_now() > *last_moment);
                       }};
  const auto fewest_trials = [&] {
    std::size_t fewest = std::numeric_limits<std::size_t>::max();
    for (const CellResult& cell : result_.cells)
      fewest = cell.error.empty() ? std::min(fewest, cell.trials.size()) : fewest;
    return fewest;
  };

  const std::size_t had = is_first ? 0 : fewest_trials();
  do {
    const auto earlier = observer.patterns();
    survey(observer);
    has_steps = true;
    const bool has_changed = !earlier.empty() && !run_->is_over() && observer.patterns() != earlier;
    if (has_changed) tell("the job's steps have changed; beginning again");
    if (result_.cells.empty() || has_changed) plan_cells();
    if (profile_.was_brief || run_->is_over()) break;
    const Settings& asked = request_.settings;
    LiveTrials live{stage_, *run_, observer, profile_.usual,
                    asked.repeats || asked.time != job_window ? LiveTrials::Lengths::full : LiveTrials::Lengths::brief};
    if (!asked.time_limit && !asked.repeats)
      result_.settings.time_limit = std::max(least_time_for_cells, time_for_each_cell * std::ssize(result_.cells));
    if (is_first && earlier.empty())
      tell(fmt::format("it is steady; trying {} on it", counted(std::ssize(result_.cells), "condition")));
    if (request_.last_moment) last_moment = monotonic_now() + *request_.last_moment;
    make_trials([&](const CellResult& cell, Duration window,
                    std::uint64_t seed) { return live.run(place_of_cell(cell), cell.config, window, seed); },
                {.keeps_cells_together = true});
    last_moment.reset();
  } while (!result_.complete && observer.has_changed() && !run_->is_over());

  complete_profile(profile_, observer, request_.stop);
  run_->record().stop();
  const std::size_t fewest = fewest_trials();
  fits_a_round_ = fewest > had;
  if (!interrupted() && !result_.settings.repeats && fewest >= trials_for_comparing) result_.complete = true;
  // Two runs differ more than two trials in one, so a round is not carried over from one to the next.
  keep_trials(ended_too_soon() && !request_.last_moment ? fewest : std::numeric_limits<std::size_t>::max());
}

void JobSession::look_at_one_run() {
  JobStart start = request_.start;
  start.output = JobStart::Output::kept_aside;
  start.is_disposable = true;
  run_.emplace(stage_, start);
  JobObserver observer{run_->record(), run_->pid(), [&] { return run_->is_over(); }};
  survey(observer);
  complete_profile(profile_, observer, request_.stop);
  run_->finish();
  if (const auto failure = run_->failure()) throw std::runtime_error("nothing was compared: the command " + *failure);
}

bool JobSession::ended_too_soon() {
  return !result_.complete && !interrupted() && run_->child().ending() && !run_->failure();
}

void JobSession::measure_whole_runs(const std::optional<FigurePattern>& figure, bool lower_is_better,
                                    const std::map<std::string, std::map<std::string, std::string>>& pools) {
  run_.reset();
  plan_cells();
  if (!result_.settings.repeats) result_.settings.repeats = whole_run_repeats;
  const StepCounts& counts = profile_.usual.ranks.front().counts;
  JobPlace place = place_of(stage_.host, profile_.usual);
  const bool has_rate = !profile_.was_brief || counts.steps >= least_steps_for_rate;
  ProgressBar bar{1s};
  WholeRuns runs{stage_,
                 request_.start,
                 figure,
                 lower_is_better,
                 has_rate ? std::optional{counts.calls / counts.steps} : std::nullopt,
                 std::move(place),
                 [&] { bar.tick(); },
                 counts.calls / counts.length.count() > costly_calls_per_s};
  const auto all = std::ssize(result_.cells) * *result_.settings.repeats;
  tell(fmt::format("running the job {} more times, with its output kept aside", all));
  const Duration start = monotonic_now();
  int done = 0;
  make_trials(
      [&](const CellResult& cell, Duration /*window*/, std::uint64_t seed) {
        runs.start.environment = pools.contains(cell.sweep) ? pools.at(cell.sweep) : request_.start.environment;
        return runs.run(cell.config, seed);
      },
      {.after_trial = [&](Seconds) {
        ++done;
        bar.expect((monotonic_now() - start) * (all - done) / done);
      }});
  keep_trials(std::numeric_limits<std::size_t>::max());
}

int JobSession::finish(int status) {
  if (!run_) return status;
  if (request_.stop && !run_->child().ending()) {
    run_->stop();
    return status;
  }
  if (!run_->is_over()) tell("the job is as it was, and runs on to its end; Ctrl-C interrupts it");
  const auto ending = run_->finish();
  if (!ending) tell(fmt::format("the job runs on as it was, as process {}", run_->pid()));
  if (run_->timed_out()) tell("the job was stopped at its --timeout");
  if (!ending || interrupted() || run_->timed_out() || ending->succeeded()) return status;
  tell("the job " + ending->text());
  return ending->shell_status();
}

int JobSession::answer_and_finish(const std::function<int()>& answer) {
  try {
    return finish(answer());
  } catch (const std::exception& error) {
    if (!run_ || run_->child().ending()) throw;
    tell(error.what());
    return finish(dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1);
  }
}

}  // namespace hostpace
