// Saves the steps of real jobs, and reads the same processes' own clocks under other conditions.
#include <fmt/format.h>

#include <csignal>
#include <list>

#include "bench/plan/commands.hpp"
#include "bench/plan/visited_job.hpp"
#include "input/error.hpp"
#include "job/conditions.hpp"
#include "job/saved_step.hpp"
#include "output/job_views.hpp"
#include "output/output_file.hpp"

namespace hostpace::bench {
namespace {

// The host's speed drifts over some seconds. So the job is looked at again and again between the visits, for this share
// of its time, and its step is saved from the look whose CPU time is nearest to the mean of all.
constexpr double share_of_looks = 0.2;
// A few visits may agree by chance, so one is taken to be this far off, whatever they show.
constexpr double doubt_of_visit = 0.12;
// A job leaves the rest of its time to the others once all of its slowdowns are known as well as this.
constexpr double enough_doubt = 0.012;

/// A condition, and what is known of it so far.
struct Turn {
  Reading condition;
  Slowdown slowdown;
  Seconds length{};  ///< Of its last pair of visits, with the time to settle.

  [[nodiscard]] double visits() const { return static_cast<double>(slowdown.visits.rates.size()); }
  [[nodiscard]] double doubt() const {
    return visits() > 0 ? std::hypot(slowdown.noise(), doubt_of_visit / visits()) : 1;
  }
  /// The variance that one more pair would take off its slowdown, for each second.
  [[nodiscard]] double gain() const {
    return visits() > 0 ? doubt() * doubt() / (visits() + 1) / length.count() : std::numeric_limits<double>::infinity();
  }
};

std::string stem_in(const std::filesystem::path& folder, const Reading& job) {
  std::filesystem::create_directories(folder / job.at("group"));
  return folder / job.at("group") / job.at("job");
}

class MeasuredJob {
 public:
  /// The first of `conditions` has the job's command, and the `requests` in each step that it prints, if several.
  MeasuredJob(const Host& host, const std::string& folder, const std::vector<Reading>& conditions)
      : host_(host),
        about_(conditions.front()),
        stem_(stem_in(folder, about_)),
        job_(host, stem_, about_.at("command"), std::stod(value_in(about_, "requests", "1"))),
        turns_(mapped(conditions, [](const Reading& condition) { return Turn{condition}; })) {}

  void await_start() const { job_.process().await_start(); }
  void end() const { job_.process().end(); }
  [[nodiscard]] const std::string& stem() const { return stem_; }

  /// Of the whole run's time, beside the other jobs.
  [[nodiscard]] double share() const { return std::stod(about_.at("share")); }

  /// Each condition is visited at least once, however long that takes.
  void measure(Seconds time) {
    const Seconds deadline = monotonic_now() + time;
    looks_.push_back(job_.survey());
    const Seconds start = monotonic_now();
    Seconds looking{};
    while (std::ranges::max(turns_, {}, &Turn::doubt).doubt() > enough_doubt) {
      Turn& turn = *std::ranges::max_element(turns_, {}, &Turn::gain);
      const Seconds now = monotonic_now();
      if (turn.visits() > 0 && now + turn.length / 2 > deadline) break;
      if (turn.visits() > 0 && looking < (now - start) * share_of_looks) {
        if (auto look = job_.look_again(looks_.front().profile)) looks_.push_back(std::move(*look));
        looking += monotonic_now() - now;
      }
      visit(turn);
    }
    save();
    if (!about_.contains("profile")) return end();
    // It then works on its figure during the next job's visits, and must be free to leave their CPUs.
    job_.process().keep_on(host_.allowed());
    kill(job_.process().pid(), SIGUSR1);
    job_.process().await_profile();
  }

  /// The profiler takes long over its figure, but not on the card.
  void add_kernel_time() {
    const auto kernels = about_.contains("profile") && !looks_.empty() ? job_.process().kernel_time() : std::nullopt;
    if (!kernels) return;
    Reading& saved = looks_.front().reading;
    saved["gpu_busy"] = figure(kernels->count() * std::stod(saved.at("steps_per_s")) / job_.requests());
    write();
  }

 private:
  void visit(Turn& turn) {
    const Seconds start = monotonic_now();
    const auto [idle, visit] = job_.visit_pair(turn.condition, turn.slowdown.visits.rates.size() % 2 == 1);
    turn.slowdown.add_pair(idle, visit);
    turn.length = monotonic_now() - start;
    visits_.insert(visits_.end(), {idle, visit});
  }

  /// The look that is saved comes first from then on.
  void save() {
    const Seconds mean = sum_of(looks_, &Look::work) / looks_.size();
    std::iter_swap(looks_.begin(),
                   std::ranges::min_element(looks_, {}, [&](const Look& look) { return abs(look.work() - mean); }));
    auto& [profile, reading] = looks_.front();
    reading["role"] = "saved";
    OutputFile{stem_ + ".toml"}.write(saved_step_text(profile, host_, about_.at("command")));
    OutputFile{stem_ + ".json"}.write(job_answer({}, profile, {}, {}).fields().at("job").dump(1));
    write();
  }

  void write() const {
    auto readings = mapped(looks_, &Look::reading);
    append(readings, visits_);
    OutputFile{stem_ + ".csv"}.write(readings_text(readings, {"role", "cores", "load", "pin", "wait", "link", "seconds",
                                                              "steps_per_s", "cpu_cores", "work_us", "gpu_busy"}));
  }

  const Host& host_;
  Reading about_;
  std::string stem_;
  VisitedJob job_;
  std::vector<Turn> turns_;
  std::vector<Look> looks_;
  std::vector<Reading> visits_;
};

class MeasureCommand {
 public:
  explicit MeasureCommand(CLI::App& command) {
    command.add_option("CONDITIONS", conditions_, "A table of jobs and conditions, as from `draw`")->required();
    command.add_option("FOLDER", folder_, "For each job's output, saved step and readings, by group")->required();
    command.add_option("--seconds", seconds_, "For the whole run, which shares them out between the jobs");
    command.add_option("--groups", groups_, "Only these, where the card's memory cannot hold all jobs at once")
        ->delimiter(',');
  }

  [[nodiscard]] int run() const {
    const Duration start = monotonic_now();
    const Host host;
    if (host.cpus().size() < 2) throw InputError("it needs a CPU of its own, beside the jobs'");
    std::list<MeasuredJob> jobs;
    const std::vector<Reading> rows = load_readings(conditions_);
    for (auto first = rows.begin(); first != rows.end();) {
      const auto next = std::find_if(first + 1, rows.end(), [](const Reading& row) { return row.contains("job"); });
      const std::vector<Reading> conditions{std::exchange(first, next), next};
      if (groups_.empty() || groups_.contains(conditions.front().at("group")))
        jobs.emplace_back(host, folder_, conditions);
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
  std::set<std::string> groups_;
  double seconds_ = 300;
};

}  // namespace

void add_measure_command(CLI::App& program) {
  add_command<MeasureCommand>(program, "measure", "Save real jobs' steps, and time the jobs under other conditions");
}

}  // namespace hostpace::bench
