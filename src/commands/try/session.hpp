// Measuring the user's job on `run`'s schedule, for `try` and `advise`: inside it, or by running it again and again.
#pragma once

#include "job/whole_runs.hpp"
#include "runner/schedule.hpp"
#include "system/interrupt.hpp"

namespace hostpace {

/// One trial inside a job, before it is stretched to fit whole steps.
inline constexpr Duration job_window = 250ms;

struct JobRequest {
  JobStart start;
  bool stop = false;
  Settings settings;
  /// How long the job is looked at as it is, before any trial.
  Duration survey{};
  /// Trials that are still going on after this long are abandoned.
  std::optional<Duration> last_moment;
  /// The cells, once the job's GPUs and CPUs are known. The first argument is the job as it is.
  std::function<std::vector<Cell>(const Config& own, const JobProfile& profile)> cells;
};

class JobSession {
 public:
  explicit JobSession(JobRequest request);

  /// Starts the job, and measures inside it until the cells are done or it ends. Throws if it never uses CUDA.
  void measure_inside();
  /// Lets the job run once to its end, with its output kept aside, and only looks.
  void look_at_one_run();
  /// Whether the job ended well, and too soon for its cells.
  [[nodiscard]] bool ended_too_soon();
  /// Whether a run is long enough for a trial of every cell, so that the next can go on with them.
  [[nodiscard]] bool fits_a_round() const { return fits_a_round_; }
  /// Drops the trials so far, and makes each one a whole run. `pools` has a sweep's environment, by its name.
  void measure_whole_runs(const std::optional<FigurePattern>& figure, bool lower_is_better,
                          const std::map<std::string, std::map<std::string, std::string>>& pools);

  /// Stops the job if that was asked for, and otherwise waits for its end. Returns the status to exit with: the job's
  /// if it failed, and otherwise `status`.
  int finish(int status);
  /// Runs `answer`, and then finishes. The job is not abandoned because hostpace failed.
  int answer_and_finish(const std::function<int()>& answer);

  Result& result() { return result_; }
  [[nodiscard]] const JobProfile& profile() const { return profile_; }
  [[nodiscard]] const Host& host() const { return stage_.host; }
  [[nodiscard]] JobRun& run() { return *run_; }

 private:
  void survey(JobObserver& observer);
  void plan_cells();
  [[nodiscard]] std::size_t place_of_cell(const CellResult& cell) const;
  void make_trials(const std::function<std::optional<JobTrial>(const CellResult&, Duration, std::uint64_t)>& trial,
                   Schedule schedule);
  void keep_trials(std::size_t most);

  JobRequest request_;
  InterruptGuard guard_;
  JobStage stage_;
  std::optional<JobRun> run_;
  JobProfile profile_;
  Result result_;
  /// For each cell.
  std::vector<std::vector<JobTrial>> trials_;
  bool fits_a_round_ = false;
};

/// A line of hostpace's own on standard error, among the job's.
void tell(const std::string& news);

}  // namespace hostpace
