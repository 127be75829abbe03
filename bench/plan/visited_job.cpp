#include "bench/plan/visited_job.hpp"

#include <csignal>

#include "bench/program.hpp"
#include "job/conditions.hpp"
#include "job/keeper.hpp"

namespace hostpace::bench {
namespace {

constexpr Duration survey_length = 1200ms;
constexpr Duration look_length = 600ms;
// One job that never gets steady must not take the others' time.
constexpr Duration longest_survey = 25s;
constexpr Duration longest_look = 5s;
// For the library to take up its record again.
constexpr Duration recording_resumes = 40ms;

// A virtual CPU's speed changes by tens of percent within tenths of a second, and each CPU's by itself. So visits are
// as brief as they can be, and each pair is on other CPUs. While the job is looked at, its thread moves on too.
constexpr int cpus_moved = 4;
constexpr Duration looked_at_on_one_cpu = 100ms;

constexpr int least_rounds = 2;
struct Timing {
  Seconds settling;
  Seconds window;
};
constexpr Timing brief_visit{20ms, 60ms};
// Linux takes a while to place threads that roam, and an imitated link to find its threads.
constexpr Timing unsettled_visit{50ms, 120ms};
constexpr Timing learning_visit{300ms, 200ms};
// Batches that were fetched ahead would hide a shortage, so each visit to a job with loaders begins without any. It is
// longer too, as those who are ahead of the slowest loader soon have some again.
constexpr Seconds window_with_loaders = 250ms;
constexpr Seconds loaders_at_home = 30ms;
// A job that uses next to no CPU time for this long has run out of batches.
constexpr Duration stalled_after = 15ms;
// Until the driver's queue is full again, a job that runs ahead seems faster than it is.
constexpr int steps_to_fill_queue = 4;

Timing timing_of(const Config& config, int loops) {
  if (config.wait == WaitMode::adaptive && config.load > 0) return learning_visit;
  const bool roams = config.cores > 1 && config.cores < loops + config.load && (loops > 1 || !config.deals_load());
  return roams || config.link ? unsettled_visit : brief_visit;
}

}  // namespace

Seconds Look::work() const {
  const RankTime& time = profile.time.ranks.front();
  return Seconds{(time.working_cores + time.loaders.cpu_cores) / time.rate};
}

VisitedJob::VisitedJob(const Host& host, const std::string& stem, const std::string& command, double requests)
    : host_(host), requests_(requests), job_(stem, {}, launch(command)) {}

Launch VisitedJob::launch(const std::string& command) const {
  Launch launch = job_launch(command, "bench/jobs", "1e9");
  launch.environment = preload_environment({preload::off}, tally_.path());
  launch.environment.insert(record_.variable());
  return launch;
}

Look VisitedJob::survey() {
  job_.keep_on(host_.allowed());
  job_.open_gate();
  give_up_at_ = monotonic_now() + longest_survey;
  auto profile = survey_job(host_, observer_, survey_length);
  if (!profile || profile->was_brief) throw std::runtime_error("it has ended, or makes no steady steps");
  complete_profile(*profile, observer_);
  record_.stop();
  const StepCounts& counts = profile->usual.ranks.front().counts;
  rank_ = counts.process;
  loaders_ = mapped(profile->usual.seen.loaders_of(rank_, {rank_}), &ProcessActivity::id);
  launching_ = counts.threads;
  loops_ = counts.loops;
  runs_ahead_ = counts.runs_ahead();
  round_ = profile->time.ranks.front().loaders.are_processes ? loader_cycle(profile->usual) : 1;
  return look_at(std::move(*profile));
}

std::optional<Look> VisitedJob::look_again(JobProfile surveyed) {
  if (observer_.has_changed()) return std::nullopt;
  std::optional<JobWindow> window;
  settle(stay_for(on_all_cores("look")), [&](ExaminedJob::Progress) {
    const std::jthread mover = moving_on();
    give_up_at_ = monotonic_now() + longest_look;
    record_.read();
    if (observer_.pause(recording_resumes)) window = observer_.window(look_length, loader_cycle(surveyed.usual));
    record_.stop();
  });
  if (!window) return std::nullopt;
  window->ranks.front().cards = surveyed.usual.ranks.front().cards;
  surveyed.usual = std::move(*window);
  complete_profile(surveyed, observer_);
  return look_at(std::move(surveyed));
}

Look VisitedJob::look_at(JobProfile profile) const {
  const StepCounts& counts = profile.usual.ranks.front().counts;
  Reading reading = on_all_cores("look");
  time_rounds(reading, job_.await_progress({.time = counts.start}), counts.length * (1 - 0.5 * round_ / counts.steps),
              1);
  reading["cpu_cores"] = figure(profile.usual.seen.cpu_cores());
  Look look{std::move(profile), std::move(reading)};
  look.reading["work_us"] = figure(look.work() / 1us);
  return look;
}

std::pair<Reading, Reading> VisitedJob::visit_pair(const Reading& condition, bool condition_first) {
  std::ranges::rotate(cpus_, cpus_.begin() + cpus_moved % std::ssize(cpus_));
  const Stay stay = stay_for(condition);
  Stay idle = stay_for(on_all_cores("paired"));
  idle.placement.homes = stay.placement.homes;
  std::pair<Reading, Reading> pair;
  if (condition_first) pair.second = visit(condition, stay);
  pair.first = visit(on_all_cores("paired"), idle);
  if (!condition_first) pair.second = visit(condition, stay);
  return pair;
}

Reading VisitedJob::on_all_cores(const std::string& role) const {
  return {{"role", role}, {"cores", std::to_string(host_.cpus().size())}};
}

VisitedJob::Stay VisitedJob::stay_for(const Reading& condition) const {
  Config config{.pin = Pin::none};
  set_axes(config, condition);
  if (config.cores > std::ssize(host_.cpus())) throw std::runtime_error("a condition needs more cores than there are");
  return {config, place(config.cores <= std::ssize(cpus_) ? cpus_ : host_.cpus(), std::array{CpuSet{}}, config.cores,
                        config.load, config.pin)};
}

void VisitedJob::settle(const Stay& stay, const std::function<void(ExaminedJob::Progress)>& deed) {
  const auto& [config, placement] = stay;
  if (round_ > 1) use_up_batches();
  job_.keep_on(placement.cell);
  if (loops_ == 1) confine_launching(placement.homes.front());
  tally_.switch_to(mode_for(config.wait));
  const LoadThreads load{host_, placement.load, LoadKind::cpu, LoadPriority::normal, 1};
  // As in `run`, they all start on the least loaded CPUs, and may then roam.
  const auto homes = loader_homes(placement, static_cast<int>(loaders_.size()));
  for (std::size_t loader = 0; loader < homes.size(); ++loader) set_affinity(loaders_[loader], {homes[loader]});
  if (round_ > 1) signal_loaders(SIGCONT);
  if (!homes.empty()) std::this_thread::sleep_for(loaders_at_home);
  for (const pid_t loader : loaders_) set_affinity(loader, placement.cell);
  confine_launching(placement.workers.front());
  const std::jthread imitation = config.link ? imitating(*config.link) : std::jthread{};

  const int steps = round_ > 1 ? round_ : runs_ahead_ && config.load == 0 ? steps_to_fill_queue : 0;
  const Seconds now = monotonic_now();
  const double begun = job_.await_progress({.time = now}).steps;
  deed(job_.await_progress({begun + steps, now + timing_of(config, loops_).settling}));
}

Reading VisitedJob::visit(Reading reading, const Stay& stay) {
  settle(stay, [&](ExaminedJob::Progress first) {
    const Timing timing = timing_of(stay.config, loops_);
    const Duration start = monotonic_now();
    const Duration cpu_before = cpu_time();
    time_rounds(reading, first, round_ > 1 ? window_with_loaders : timing.window, least_rounds * round_);
    reading["cpu_cores"] = figure(Seconds{cpu_time() - cpu_before} / (monotonic_now() - start));
  });
  return reading;
}

/// Loaders hand their batches over in bursts, one for each round, so it ends with a round.
void VisitedJob::time_rounds(Reading& reading, ExaminedJob::Progress first, Seconds least, int steps) const {
  const double seen = job_.await_progress({first.steps + steps, first.time + least}).steps - first.steps;
  const auto last = job_.await_progress({first.steps + std::ceil(seen / round_) * round_});
  const double seconds = (last.time - first.time).count();
  reading["seconds"] = figure(seconds);
  reading["steps_per_s"] = figure(requests_ * (last.steps - first.steps) / seconds);
}

/// Threads that sleep move about by themselves.
std::jthread VisitedJob::moving_on() const {
  if (loops_ > 1 || round_ > 1) return {};
  return std::jthread{[this](const std::stop_token& stop) {
    for (std::size_t turn = 0; !stop.stop_requested(); ++turn) {
      confine_launching({cpus_[turn % cpus_.size()].number});
      confine_launching(host_.allowed());
      std::this_thread::sleep_for(looked_at_on_one_cpu);
    }
  }};
}

/// The imitation lasts for as long as the record is read. As in `try`, its threads have a CPU outside the cell.
std::jthread VisitedJob::imitating(Link link) {
  return std::jthread{[this, link](const std::stop_token& stop) {
    record_.imitate(link);
    for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
      record_.read();
      for (const auto& [process, threads] : threads_of({.processes = {rank_}})) {
        for (const pid_t thread : threads) {
          if (!launching_.contains(thread) && serves_link_imitation(record_, process.id, thread))
            set_affinity(thread, {host_.cpus().back().number});
        }
      }
    }
    record_.stop();
  }};
}

void VisitedJob::confine_launching(const CpuSet& cpus) const {
  for (const pid_t thread : launching_) set_affinity(thread, cpus);
}

void VisitedJob::signal_loaders(int signal) const {
  for (const TaskStat& process : process_tree({}, rank_)) {
    if (process.id != rank_) kill(process.id, signal);
  }
}

/// Leaves the loaders stopped.
void VisitedJob::use_up_batches() const {
  job_.keep_on(host_.allowed());
  tally_.switch_to(mode_for(WaitMode::automatic));
  signal_loaders(SIGSTOP);
  for (Duration before{}, now = process_cpu_time(rank_); now - before > stalled_after / 10;) {
    std::this_thread::sleep_for(stalled_after);
    before = std::exchange(now, process_cpu_time(rank_));
  }
}

Duration VisitedJob::cpu_time() const { return process_cpu_time(rank_) + sum_of(loaders_, process_cpu_time); }

}  // namespace hostpace::bench
