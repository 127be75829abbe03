#include "commands/try/sweep.hpp"

#include <algorithm>

#include "findings/comparable.hpp"
#include "findings/findings.hpp"
#include "findings/fixes.hpp"
#include "findings/job_caveats.hpp"
#include "findings/wait_choice.hpp"
#include "input/error.hpp"
#include "job/saved_step.hpp"
#include "output/job_views.hpp"
#include "output/result_views.hpp"

namespace hostpace {
namespace {

// Long enough for NVML to give a figure, should the kernels not be traced.
constexpr Duration try_survey = 1500ms;

std::string pool_sweep(int threads) { return threads > 0 ? fmt::format("pool {}", threads) : "own pool"; }

std::map<std::string, std::map<std::string, std::string>> pool_environments(const std::vector<int>& pools) {
  std::map<std::string, std::map<std::string, std::string>> environments;
  for (const int threads : pools) {
    for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
      if (threads > 0) environments[pool_sweep(threads)][name] = std::to_string(threads);
    }
  }
  return environments;
}

/// Compares the first cell of each pool's sweep, as findings look at one sweep at a time.
std::optional<Finding> best_pool(const JobSweep& sweep, const Result& result) {
  std::vector<std::pair<int, Estimate>> speeds;
  for (const int threads : sweep.pools) {
    const auto cell = std::ranges::find(result.cells, pool_sweep(threads), &CellResult::sweep);
    if (cell != result.cells.end() && cell->has_figures()) speeds.emplace_back(threads, (*cell)[Metric::steps_per_s]);
  }
  if (speeds.size() < 2) return std::nullopt;
  const auto [worst, best] = std::ranges::minmax(speeds, {}, [](const auto& pool) { return pool.second.value; });
  if (!clearly_above(best.second, worst.second, least_difference))
    return Finding{"thread-pool", "The size of the thread pools makes no clear difference."};
  const auto size = [](int threads) {
    return threads > 0 ? "pools of " + counted(threads, "thread") : "the job's own pools";
  };
  return with_fix({"thread-pool", fmt::format("Beside {}, {} give {}.", size(worst.first), size(best.first),
                                              change_in(best.second.value / worst.second.value, "throughput"))},
                  best.first > 0 ? thread_pool_fix(best.first) : Fix{});
}

/// What a running job cannot be made to change.
std::optional<Finding> fixed_at_start(const Result& result, const JobProfile& profile) {
  const auto any_cell = [&](auto applies) {
    return std::ranges::any_of(result.cells,
                               [&](const CellResult& cell) { return cell.has_figures() && applies(cell); });
  };
  const Loaders& loaders = profile.time.ranks.front().loaders;
  const int known = loaders.pool.cpu_cores() >= least_busy_demand ? loaders.pool.threads : 0;
  const int threads = known + (may_have_pool(profile) ? loaders.count : 0);
  if (threads > 0 && any_cell([&](const CellResult& cell) { return cell.config.cores <= threads; })) {
    return Finding{.kind = "fixed-at-start",
                   .text = fmt::format("The job has {} beside those that launch. {} would "
                                       "have been smaller on fewer cores, and done better. --restart shows that.",
                                       counted(threads, "busy thread"),
                                       known == threads ? "That is a pool, which" : "If they are a pool, it"),
                   .weight = Weight::warning};
  }
  if (any_cell([](const CellResult& cell) { return never_slept(cell); }) &&
      profile.usual.ranks.front().counts.waits > 0) {
    return Finding{.kind = "fixed-at-start",
                   .text =
                       "An event keeps the way of waiting that it was made with, so a blocking wait may not have "
                       "reached the job's events. --restart gives it from the start."};
  }
  return std::nullopt;
}

std::string how_measured(const JobSweep& sweep, const Result& result, const JobProfile& profile, bool whole_runs) {
  if (!whole_runs) return "Each trial was a few steps inside the running job. Its own wait is called auto.";
  if (sweep.figure)
    return fmt::format("Each trial was a whole run, and steps/s is {}the figure that it printed.",
                       sweep.lower_is_better ? "one over " : "");
  const auto timed = std::ranges::find_if(result.cells, &CellResult::has_figures);
  const bool by_time = timed != result.cells.end() && profile.was_brief &&
                       timed->trials.front().at(Metric::steps_per_s) == 1 / timed->trials.front().at(Metric::wall_s);
  return by_time ? "Each trial was a whole run. It has too few steps to time, so a run counts as one step."
                 : "Each trial was a whole run, less its start-up.";
}

/// A wait that wins on the mean over the cells may lose in the one that the user has now.
void warn_of_loss_as_it_runs(Finding& verdict, const Result& result) {
  for (const CellResult& own : result.cells) {
    const Config& config = own.config;
    if (!own.has_figures() || config.wait != WaitMode::automatic || config.cores != result.machine.cpus ||
        config.has_load() || config.quota > 0 || config.link || config.pin != Pin::none)
      continue;
    for (const CellResult& cell : result.cells) {
      if (!cell.has_figures() || cell.sweep != own.sweep || without_wait(cell.config) != without_wait(config)) continue;
      const Estimate& speed = cell[Metric::steps_per_s];
      if (verdict.fix.empty() || verdict.fix != fix_for(cell.config.wait) ||
          !clearly_above(own[Metric::steps_per_s], speed, most_loss_for_thrift))
        continue;
      verdict.text = fmt::format(
          "As the job runs now, its own wait is the faster: {} gives {}. The rest is for the conditions that were "
          "tried. {}",
          name_of(cell.config.wait), change_in(speed.value / own[Metric::steps_per_s].value, "throughput"),
          verdict.text);
      return;
    }
  }
}

std::vector<Finding> sweep_findings(const JobSweep& sweep, const Result& result, const JobProfile& profile,
                                    bool whole_runs) {
  std::vector<Finding> findings = findings_of(result);
  if (!findings.empty()) warn_of_loss_as_it_runs(findings.front(), result);
  // These speak of stand-ins' workers.
  std::erase_if(findings, [](const Finding& finding) { return finding.kind.starts_with("shared-"); });
  if (auto pool = best_pool(sweep, result)) findings.insert(findings.begin() + (findings.empty() ? 0 : 1), *pool);
  if (auto caveat = whole_runs ? std::nullopt : fixed_at_start(result, profile)) findings.push_back(*caveat);
  std::ranges::copy_if(job_caveats(profile), std::back_inserter(findings),
                       [&](const Finding& caveat) { return !whole_runs || caveat.kind != "too-short"; });
  return findings;
}

}  // namespace

std::vector<Cell> cells_of(const JobSweep& sweep, const Config& own, int cpus) {
  AxisValues values = sweep.values;
  const bool only_waits =
      sweep.pools.size() < 2 &&
      std::ranges::all_of(values, [](const auto& axis) { return axis.first == "wait" || axis.second.size() == 1; });
  const Axis& wait = axis_named("wait");
  values.try_emplace("wait",
                     wait.parse_list(only_waits ? "spin,yield,blocking,blocking-event,adaptive" : "auto,adaptive"));
  // Waits alone are always set against the job's own.
  if (only_waits) values["wait"].insert(values["wait"].begin(), wait.parse("auto"));
  const auto keep_own = [&](const char* name, auto member) {
    values.try_emplace(name,
                       std::vector<AxisValue>{[=](Config& config, const Capacity&) { config.*member = own.*member; }});
  };
  keep_own("gpus", &Config::gpus);
  keep_own("cores", &Config::cores);
  keep_own("pin", &Config::pin);
  keep_own("kernel", &Config::kernel);

  Experiment experiment;
  experiment.sweeps = {{"", values}};
  if (!sweep.pools.empty()) experiment.sweeps.clear();
  for (const int threads : sweep.pools) experiment.sweeps.push_back({pool_sweep(threads), values});
  return expand(experiment, {.cards = own.gpus, .cpus = cpus});
}

int try_job(const JobSweep& sweep, const std::function<void(Answer)>& write) {
  const Host host;
  const auto cpus = static_cast<int>(host.cpus().size());
  // Mistakes are found before the job is started.
  std::optional<std::string> refusal;
  const auto cells = cells_of(sweep, {.cores = cpus, .pin = Pin::none}, cpus);
  if (std::ranges::count_if(cells, [&](const Cell& cell) {
        return (refusal = job_refusal(host, {}, cell.config)).has_value();
      }) == std::ssize(cells)) {
    throw InputError("{}", *refusal);
  }

  JobSession session{{.start = sweep.start,
                      .stop = sweep.stop,
                      .settings = sweep.settings,
                      .survey = try_survey,
                      .cells = [&](const Config& own, const JobProfile&) { return cells_of(sweep, own, cpus); }}};
  return session.answer_and_finish([&] {
    bool whole_runs = sweep.needs_whole_runs();
    if (whole_runs) {
      session.look_at_one_run();
      if (sweep.figure && !interrupted()) figure_of(session.run(), *sweep.figure);
    } else {
      session.measure_inside();
      while (session.ended_too_soon() && session.fits_a_round()) {
        tell("the job ended before its trials did; running it again, with its output kept aside");
        session.measure_inside();
      }
      whole_runs = session.ended_too_soon();
      if (whole_runs) tell("the job is too short for trials inside it");
    }
    if (whole_runs && !interrupted())
      session.measure_whole_runs(sweep.figure, sweep.lower_is_better, pool_environments(sweep.pools));

    Result& result = session.result();
    if (std::ranges::none_of(result.cells, [](const CellResult& cell) { return !cell.pending() && !cell.refused; })) {
      const auto failure = interrupted() ? std::nullopt : session.run().failure();
      throw std::runtime_error(failure ? "nothing was compared: the command " + *failure
                                       : "stopped before any trial had finished; no file was changed");
    }
    result.kind = FileKind::trial;
    pool_spread(result.cells);
    result.findings = sweep_findings(sweep, result, session.profile(), whole_runs);
    Document document = result_document(result);
    document.title = "How the job runs under other conditions";
    document.lead.push_back(how_measured(sweep, result, session.profile(), whole_runs));
    Answer answer = job_answer(result, session.profile(), std::move(document), sweep.start.command);
    if (sweep.saves_step)
      answer.others["save"] = saved_step_text(session.profile(), session.host(), program_name(sweep.start.command));
    write(std::move(answer));
    return result.went_well() ? 0 : 1;
  });
}

}  // namespace hostpace
