// Saves the steps of real jobs, and reads the same processes' own clocks under other conditions.
#include <fmt/ranges.h>

#include <csignal>
#include <list>

#include "bench/examined_job.hpp"
#include "bench/plan/commands.hpp"
#include "bench/plan/readings.hpp"
#include "bench/program.hpp"
#include "job/conditions.hpp"
#include "job/keeper.hpp"
#include "job/sampler.hpp"
#include "job/saved_step.hpp"
#include "output/job_views.hpp"
#include "output/output_file.hpp"

namespace hostpace::bench {
namespace {

constexpr Duration survey = 1200ms;

// A host's speed drifts by tens of percent, from one CPU and one second to the next. So the conditions and the baseline
// are visited by turns, briefly and often, and each time on other CPUs.
constexpr Seconds settling = 30ms;
constexpr Seconds adaptive_learning = 300ms;
constexpr Seconds window = 120ms;
constexpr int window_steps = 3;
constexpr int cpus_moved = 4;
// Batches that were fetched ahead would hide a shortage, so each visit to a job with loaders begins without any. It is
// longer too, as those who are ahead of the slowest loader soon have some again.
constexpr Seconds window_with_loaders = 250ms;
constexpr int window_rounds = 2;
// A job that uses next to no CPU time for this long has run out of batches.
constexpr Duration stalled_after = 15ms;
// Until the driver's queue is full again, a job that runs ahead seems faster than it is.
constexpr int steps_to_fill_queue = 4;

// A few visits may agree by chance, so they are taken to differ by this share more than they do.
constexpr double doubt_of_visit = 0.04;

/// A condition, and what is known of it so far.
struct Turn {
  Reading condition;
  double weight = 1;
  Visits visits;
  Seconds length{};  ///< Of its last visit, with the time to settle.

  /// The variance that one more visit would take off its rate, for each second.
  [[nodiscard]] double gain() const {
    if (visits.rates.empty()) return std::numeric_limits<double>::infinity();
    const auto count = static_cast<double>(visits.rates.size());
    const double variance = std::pow(visits.noise(), 2) + std::pow(doubt_of_visit, 2) / count * (1 + 4 / count);
    return weight * variance / (count + 1) / length.count();
  }
};

std::string stem_in(const std::filesystem::path& folder, const Reading& job) {
  std::filesystem::create_directories(folder / job.at("group"));
  return folder / job.at("group") / job.at("job");
}

/// A job that starts at once, and waits at its gate for its turn on the card.
class MeasuredJob {
 public:
  /// The first of `conditions` has the job's command, and the `requests` in each step that it prints, if several.
  MeasuredJob(const Host& host, const std::string& folder, std::vector<Reading> conditions)
      : host_(host),
        conditions_(std::move(conditions)),
        stem_(stem_in(folder, conditions_.front())),
        job_(stem_, {}, launch()) {}

  void await_start() const { job_.await_start(); }
  void end() const { job_.end(); }
  [[nodiscard]] const std::string& stem() const { return stem_; }

  /// Of the whole run's time, beside the other jobs.
  [[nodiscard]] double share() const { return std::stod(conditions_.front().at("share")); }

  /// Each condition is visited at least once, however long that takes.
  void measure(Seconds time) {
    const Seconds deadline = monotonic_now() + time;
    job_.keep_on(host_.allowed());
    job_.open_gate();
    save();
    auto turns = mapped(conditions_, [](const Reading& condition) { return Turn{condition}; });
    // Its error is in every slowdown.
    turns.insert(turns.begin() + std::ssize(turns) / 2,
                 {.condition = {{"role", "baseline"}, {"cores", std::to_string(host_.cpus().size())}}, .weight = 2});
    for (;;) {
      Turn& turn = *std::ranges::max_element(turns, {}, &Turn::gain);
      const Seconds now = monotonic_now();
      if (!turn.visits.rates.empty() && now + turn.length / 2 > deadline) break;
      turn.visits.add(readings_.emplace_back(visit(turn.condition)));
      turn.length = monotonic_now() - now;
    }
    write();
    if (!conditions_.front().contains("profile")) return end();
    kill(job_.pid(), SIGUSR1);
    job_.await_profile();
  }

  /// The profiler takes long over its figure, but not on the card.
  void add_kernel_time() {
    const auto kernels = conditions_.front().contains("profile") ? job_.kernel_time() : std::nullopt;
    if (!kernels) return;
    Reading& saved = readings_.front();
    saved["gpu_busy"] = figure(kernels->count() * std::stod(saved.at("steps_per_s")));
    write();
  }

 private:
  static std::string figure(double value) { return fmt::format("{:.5g}", value); }

  [[nodiscard]] Launch launch() const {
    Launch launch = job_launch(conditions_.front().at("command"), "bench/jobs", "1e9");
    launch.environment = preload_environment({preload::off}, tally_.path());
    launch.environment.insert(record_.variable());
    return launch;
  }

  void write() const {
    OutputFile{stem_ + ".csv"}.write(readings_text(readings_, {"role", "cores", "load", "pin", "wait", "link",
                                                               "seconds", "steps_per_s", "cpu_cores", "gpu_busy"}));
  }

  /// As `wrap --save` does, but from a shorter survey.
  void save() {
    auto profile = survey_job(host_, observer_, survey);
    if (!profile || profile->was_brief) throw std::runtime_error("it has ended");
    complete_profile(*profile, observer_);
    record_.stop();
    OutputFile{stem_ + ".toml"}.write(saved_step_text(*profile, host_, conditions_.front().at("command")));
    OutputFile{stem_ + ".json"}.write(job_answer({}, *profile, {}, {}).fields().at("job").dump(1));
    const StepCounts& counts = profile->usual.ranks.front().counts;
    rank_ = counts.process;
    loaders_ = mapped(profile->usual.seen.loaders_of(rank_, {rank_}), &ProcessActivity::id);
    launching_ = counts.threads;
    loops_ = counts.loops;
    runs_ahead_ = counts.waits < counts.steps / 2.0;
    round_ = profile->time.ranks.front().loaders.are_processes ? loader_cycle(profile->usual) : 1;
    const auto [rate, length] = whole_rounds(job_.await_progress({.time = counts.start}), counts.length * 0.9, 1);
    readings_.push_back({{"role", "saved"},
                         {"cores", std::to_string(host_.cpus().size())},
                         {"seconds", figure(length.count())},
                         {"steps_per_s", figure(rate)},
                         {"cpu_cores", figure(profile->usual.seen.cpu_cores())}});
  }

  /// The rate and the time of at least so many steps. Loaders hand their batches over in bursts, one for each round.
  [[nodiscard]] std::pair<double, Seconds> whole_rounds(ExaminedJob::Progress first, Seconds least, int steps) const {
    const double seen = job_.await_progress({first.steps + steps, first.time + least}).steps - first.steps;
    const auto last = job_.await_progress({first.steps + std::ceil(seen / round_) * round_});
    const double requests = std::stod(value_in(conditions_.front(), "requests", "1"));
    return {requests * (last.steps - first.steps) / (last.time - first.time).count(), last.time - first.time};
  }

  void confine_launching(const CpuSet& cpus) const {
    for (const pid_t thread : launching_) set_affinity(thread, cpus);
  }

  void signal_loaders(int signal) const {
    for (const TaskStat& process : process_tree({}, rank_)) {
      if (process.id != rank_) kill(process.id, signal);
    }
  }

  /// Leaves the loaders stopped.
  void use_up_batches() const {
    job_.keep_on(host_.allowed());
    tally_.switch_to(mode_for(WaitMode::automatic));
    signal_loaders(SIGSTOP);
    for (Duration before{}, now = process_cpu_time(rank_); now - before > stalled_after / 10;) {
      std::this_thread::sleep_for(stalled_after);
      before = std::exchange(now, process_cpu_time(rank_));
    }
  }

  /// As `try` does.
  void spare_link_threads() const {
    for (const auto& [process, threads] : threads_of({.processes = {rank_}})) {
      for (const pid_t thread : threads) {
        if (!launching_.contains(thread) && serves_link_imitation(record_, process.id, thread))
          set_affinity(thread, {host_.cpus().back().number});
      }
    }
  }

  Reading visit(Reading reading) {
    Config config{.pin = Pin::none};
    set_axes(config, reading);
    std::ranges::rotate(cpus_, cpus_.begin() + cpus_moved % std::ssize(cpus_));
    const Placement placement = place(config.cores < std::ssize(cpus_) ? cpus_ : host_.cpus(), std::array{CpuSet{}},
                                      config.cores, config.load, config.pin);
    if (round_ > 1) use_up_batches();
    job_.keep_on(placement.cell);
    if (loops_ == 1) confine_launching(placement.homes.front());
    tally_.switch_to(mode_for(config.wait));
    const LoadThreads load{host_, placement.load, LoadKind::cpu, LoadPriority::normal, 1};
    // As in `run`, they all start on the least loaded CPUs, and may then roam.
    const auto homes = loader_homes(placement, static_cast<int>(loaders_.size()));
    for (std::size_t loader = 0; loader < homes.size(); ++loader) set_affinity(loaders_[loader], {homes[loader]});
    signal_loaders(SIGCONT);
    if (!homes.empty()) std::this_thread::sleep_for(settling);
    for (const pid_t loader : loaders_) set_affinity(loader, placement.cell);
    confine_launching(placement.workers.front());
    // The imitation lasts for as long as the record is read.
    const std::jthread imitation{[&](const std::stop_token& stop) {
      if (config.link) record_.imitate(config.link);
      for (; config.link && !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
        record_.read();
        spare_link_threads();
      }
      record_.stop();
    }};

    const bool learns = config.wait == WaitMode::adaptive && config.load > 0;
    const int steps = round_ > 1 ? round_ : runs_ahead_ && config.load == 0 ? steps_to_fill_queue : 0;
    TreeSampler sampler{{}, job_.pid()};
    const Seconds now = monotonic_now();
    const double begun = job_.await_progress({.time = now}).steps;
    const auto first = job_.await_progress({begun + steps, now + (learns ? adaptive_learning : settling)});
    sampler.sample(monotonic_now());
    const auto [rate, length] = round_ > 1 ? whole_rounds(first, window_with_loaders, window_rounds * round_)
                                           : whole_rounds(first, window, window_steps);
    sampler.sample(monotonic_now());
    reading["seconds"] = figure(length.count());
    reading.insert({{"steps_per_s", figure(rate)}, {"cpu_cores", figure(sampler.observation().cpu_cores())}});
    return reading;
  }

  const Host& host_;
  std::vector<Reading> conditions_;
  std::string stem_;
  SharedTally tally_;
  SharedRecord record_;
  ExaminedJob job_;
  JobObserver observer_{record_, job_.pid(), [this] { return job_.has_ended(); }};
  pid_t rank_ = 0;
  std::set<pid_t> launching_;
  std::vector<pid_t> loaders_;
  int loops_ = 1;
  int round_ = 1;
  bool runs_ahead_ = false;
  /// All but the last, which is the benchmark's own.
  std::vector<Cpu> cpus_{host_.cpus().begin(), host_.cpus().end() - 1};
  std::vector<Reading> readings_;
};

class MeasureCommand {
 public:
  explicit MeasureCommand(CLI::App& command) {
    command.add_option("CONDITIONS", conditions_, "A table of jobs and conditions, as from `draw`")->required();
    command.add_option("FOLDER", folder_, "For each job's output, saved step and readings, by group")->required();
    command.add_option("--seconds", seconds_, "For the whole run, which shares them out between the jobs");
  }

  [[nodiscard]] int run() const {
    const Duration start = monotonic_now();
    const Host host;
    std::list<MeasuredJob> jobs;
    const std::vector<Reading> rows = load_readings(conditions_);
    for (auto first = rows.begin(); first != rows.end();) {
      const auto next = std::find_if(first + 1, rows.end(), [](const Reading& row) { return row.contains("job"); });
      jobs.emplace_back(host, folder_, std::vector<Reading>{std::exchange(first, next), next});
    }
    const auto for_each_job = [&](auto deed) {
      for (MeasuredJob& job : jobs) {
        try {
          deed(job);
        } catch (const std::exception& error) {
          fmt::print("{}: {}\n", job.stem(), error.what());
          job.end();
        }
      }
    };
    for_each_job(std::mem_fn(&MeasuredJob::await_start));
    const ThreadPin aside{{host.cpus().back().number}};
    MeasuredJob* previous = nullptr;
    double shares_left = sum_of(jobs, &MeasuredJob::share);
    for_each_job([&](MeasuredJob& job) {
      const double share = job.share() / std::exchange(shares_left, shares_left - job.share());
      fmt::print("{} begins at {}\n", job.stem(), rounded(monotonic_now() - start));
      std::fflush(stdout);
      job.measure((start + Seconds{seconds_} - monotonic_now()) * share);
      if (previous != nullptr) previous->add_kernel_time();
      previous = &job;
    });
    if (previous != nullptr) previous->add_kernel_time();
    return exit_done;
  }

 private:
  std::string conditions_;
  std::string folder_;
  double seconds_ = 300;
};

}  // namespace

void add_measure_command(CLI::App& program) {
  add_command<MeasureCommand>(program, "measure", "Save real jobs' steps, and time the jobs under other conditions");
}

}  // namespace hostpace::bench
