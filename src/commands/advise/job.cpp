#include "commands/advise/job.hpp"

#include <cmath>

#include "findings/job_findings.hpp"
#include "job/saved_step.hpp"
#include "output/job_views.hpp"

namespace hostpace {
namespace {

constexpr Duration job_survey = 2s;
// No third trial starts after the first of these, and the second ends them all. A --time-limit scales both.
constexpr Duration job_trials_limit = 7s;
constexpr double last_moment_factor = 3;

// Of its time: with less, the wait cannot matter.
constexpr double least_waiting_tried = 0.05;
// A job needs more cores than it uses, as its threads do not spread evenly.
constexpr double core_headroom = 1.2;

/// The job as it is; then other waits, if it waits at all; then all the `cpus` that may be used here, if it is short of
/// CPU on fewer; or else about as few cores as it should need.
std::vector<Cell> advice_cells(const Config& own, const JobProfile& profile, int cpus) {
  std::vector<Cell> cells{{"", own}};
  if (profile.was_brief) return cells;
  const std::vector<RankTime> ranks = job_time(profile.usual).ranks;
  if (std::ranges::all_of(ranks, &RankTime::sleeps_for_input)) return cells;
  const auto waits_in_cuda = [](const Rank& rank) {
    const StepCounts& counts = rank.counts;
    return counts.waited / counts.length >= least_waiting_tried && counts.polled_waits * 2 <= counts.waits;
  };
  if (std::ranges::any_of(profile.usual.ranks, waits_in_cuda)) {
    for (const WaitMode wait : {WaitMode::blocking, WaitMode::adaptive})
      cells.emplace_back(Cell{"", own}).config.wait = wait;
  }
  const Observation& seen = profile.usual.seen;
  if (cpus > own.cores && !seen.is_throttled() && std::ranges::any_of(ranks, &RankTime::is_short_of_cpu)) {
    cells.emplace_back(Cell{"", own}).config.cores = cpus;
    return cells;
  }
  // Fewer cores say nothing of what a job needs while others take them, or a quota does.
  if (seen.is_throttled() || shortage_on(seen, seen.allowed).contains(Cause::neighbours)) return cells;
  // Nor while a pool that was sized for more of them spins.
  if (has_spinning_pool(profile)) return cells;
  const double used = seen.cpu_cores();
  const auto least = std::max(static_cast<int>(std::lround(used)), 1);
  for (const int cores : std::set{least, static_cast<int>(std::lround(used * core_headroom))}) {
    if (cores >= least && cores < own.cores) cells.emplace_back(Cell{"", own}).config.cores = cores;
  }
  return cells;
}

}  // namespace

int advise_on_job(const JobStart& start, bool stop, const Settings& settings, bool saves_step,
                  const std::function<void(Answer)>& write) {
  const auto cells = [cpus = static_cast<int>(Host{}.cpus().size())](const Config& own, const JobProfile& profile) {
    return advice_cells(own, profile, cpus);
  };
  JobRequest request{.start = start, .stop = stop, .settings = settings, .survey = job_survey, .cells = cells};
  request.last_moment =
      settings.time_limit.value_or(std::chrono::round<Duration>(job_trials_limit * last_moment_factor));
  request.settings.time_limit =
      std::chrono::round<std::chrono::milliseconds>(*request.last_moment / last_moment_factor);
  JobSession session{request};
  return session.answer_and_finish([&] {
    session.measure_inside();
    Result& result = session.result();
    const JobProfile& profile = session.profile();
    // The answer stands without the trials that a short job, or one with long steps, had no time for.
    std::erase_if(result.cells, [&](const CellResult& cell) { return cell.pending() && &cell != result.cells.data(); });
    if (result.cells.front().pending())
      set_trials(result.cells.front(), std::array{JobTrial{{job_sample(profile.usual)}, profile.usual}}, profile);
    result.complete = !interrupted();
    result.kind = FileKind::advise;
    result.findings = job_advice(profile, result);
    Answer answer = job_answer(result, profile, job_advice_document(result, profile), start.command);
    if (saves_step) answer.others["save"] = saved_step_text(profile, session.host(), program_name(start.command));
    write(std::move(answer));
    return result.went_well() ? 0 : 1;
  });
}

}  // namespace hostpace
