// Whole jobs under `wrap`'s library. Two processes of one job differ by more than the wait does, so each job is one
// process, which is switched between its own wait and the adaptive one.
#include <fmt/ranges.h>

#include <cmath>
#include <csignal>
#include <list>
#include <ranges>
#include <regex>

#include "bench/commands.hpp"
#include "bench/program.hpp"
#include "bench/ratios.hpp"
#include "input/error.hpp"
#include "job/preload.hpp"
#include "job/shared_tally.hpp"
#include "output/table.hpp"
#include "results/estimate.hpp"
#include "runner/load_threads.hpp"

namespace hostpace::bench {
namespace {

constexpr int neighbours_per_core = 2;
constexpr double settling_of_window = 0.3;
// Without neighbours a window need not span many scheduler ticks, and quicker turns cancel more of the host's drift.
constexpr double idle_window_share = 0.2;
constexpr double job_precision = 0.005;
// Beside neighbours a job's rate is several times as noisy, and it takes longer to rule out a loss.
constexpr double shared_of_idle_seconds = 3;

struct JobKind {
  std::string line;           ///< A program of bench/jobs, and its options.
  double windows = 1;         ///< Its window, in those of the others: longer where its steps are.
  int shared_cores = 1;       ///< How many it has beside the neighbours.
  int burst = 1;              ///< Its steps come in groups of so many, and a window holds whole groups.
  Seconds learning{};         ///< For how long it runs before the first window, beyond a window.
  bool mostly_waits = false;  ///< It is one of the loops whose mean is given.
};

std::vector<JobKind> job_kinds() {
  std::vector<JobKind> kinds{{"train_loaders.py", 4, 8, 8},
                             {.line = "train_ahead.py", .windows = 3, .learning = 3s},
                             {.line = "train_ahead.py --batch 336", .windows = 3, .learning = 3s},
                             // Its launches alone set its pace, which shows what those cost the two above.
                             {"train_ahead.py --batch 4", 2},
                             {"finetune.py", 2},
                             {"decode_eager.py"},
                             {"decode_graphed.py"},
                             {"serve_pageable.py"},
                             {"infer_eager.py"},
                             {"overlap_copies.py"},
                             {"poll_event.py"},
                             {"threads.py"},
                             {"solver"},
                             {"loop.py --ending jax"},
                             {"loop.py --ending item --size 1280"},
                             {"loop.py --ending cupy --size 1536"}};
  // On an H100 or H200 these sizes give steps of about 0.4 and 1.2 ms.
  for (const char* ending : {"item", "cpu", "event", "synchronize", "cupy"}) {
    for (const int size : {2048, 3072})
      kinds.push_back({.line = fmt::format("loop.py --ending {} --size {}", ending, size), .mostly_waits = true});
  }
  return kinds;
}

/// It is stopped whenever it is another job's turn.
struct WrappedJob {
  WrappedJob(const JobKind& chosen, Launch launch) : kind(chosen), program(preloaded(std::move(launch))) {}

  [[nodiscard]] Launch preloaded(Launch launch) const {
    launch.environment = preload_environment({}, tally.path());
    return launch;
  }

  struct Progress {
    double steps;
    Seconds time;
    Seconds cpu;
  };

  /// Reads up to the first line that was printed after `time`.
  [[nodiscard]] Progress progress_after(Seconds time) const {
    for (;;) {
      const auto words = program.read_line();
      if (words.size() != 6) continue;
      if (const Seconds at{std::stod(words[5])}; at >= time) return {std::stod(words[3]), at, program.cpu_time()};
    }
  }

  [[nodiscard]] Pace pace(preload::Mode mode, Seconds settling, Seconds window) const {
    tally.switch_to(mode);
    const Progress from = progress_after(std::chrono::steady_clock::now().time_since_epoch() + settling);
    Progress to = progress_after(from.time + window);
    while (std::fmod(to.steps - from.steps, kind.burst) != 0) to = progress_after(to.time);
    return {(to.steps - from.steps) / (to.time - from.time).count(), (to.cpu - from.cpu) / (to.time - from.time)};
  }

  JobKind kind;
  SharedTally tally;
  Program program;
  std::string outputs = "-";
};

struct Comparison {
  std::vector<double> plain_steps, ratios, plain_cores, wrapped_cores;
};

class JobsCommand {
 public:
  explicit JobsCommand(CLI::App& command) {
    command.add_option("--only", only_, "Only the jobs whose command lines this regular expression finds");
    command.add_option("--time", window_text_, "One window")->capture_default_str();
    command.add_option("--repeats", repeats_, "Windows of each wait")
        ->check(CLI::Range(2, 1000))
        ->capture_default_str();
    command
        .add_option(
            "--most-seconds", most_seconds_,
            "A close contest goes on until it is known to 0.5%, or this long; three times as long beside neighbours")
        ->capture_default_str();
    command.add_option("--folder", folder_, "Where the jobs' scripts are")->capture_default_str();
    command.add_flag("--outputs", checks_outputs_, "First run each job without the library, and compare its results");
  }

  int run() {
    window_ = at_place("--time", [&] { return parse_duration(window_text_, 1ms, 60s); });
    std::vector<JobKind> kinds = job_kinds();
    std::erase_if(kinds,
                  [only = std::regex{only_}](const JobKind& kind) { return !std::regex_search(kind.line, only); });
    if (kinds.empty()) throw InputError("--only: no job's command line holds {}", in_quotes(only_));
    const auto plain_outputs = checks_outputs_ ? outputs_of(kinds) : std::map<std::string, std::string>{};

    std::list<WrappedJob> jobs;
    for (const JobKind& kind : kinds) jobs.emplace_back(kind, job_launch(kind.line, folder_, "1e9"));
    bool same = true;
    // The quick ones are last in the list, and would slow the others' start.
    for (WrappedJob& job : jobs | std::views::reverse) {
      const std::string outputs = job.program.read_line().at(1);
      job.program.signal_all(SIGSTOP);
      if (checks_outputs_) job.outputs = outputs == plain_outputs.at(job.kind.line) ? "identical" : "DIFFERENT";
      same = same && job.outputs != "DIFFERENT";
    }
    host_.pin_thread({host_.cpus().front().number});
    print_table(jobs);
    return same ? exit_done : exit_failed;
  }

 private:
  [[nodiscard]] std::map<std::string, std::string> outputs_of(const std::vector<JobKind>& kinds) const {
    std::map<std::string, Program> programs;
    for (const JobKind& kind : kinds) programs.emplace(kind.line, job_launch(kind.line, folder_, "0"));
    std::map<std::string, std::string> outputs;
    for (const auto& [line, program] : programs) outputs[line] = program.read_line().at(1);
    return outputs;
  }

  [[nodiscard]] Comparison compare(const WrappedJob& job, int cores, int neighbours) const {
    CpuSet cpus;
    const std::span all{host_.cpus()};
    for (const Cpu& cpu : all.last(std::min<std::size_t>(cores, all.size()))) cpus.insert(cpu.number);
    job.program.keep_on(cpus);
    // Left to Linux, they would lie unevenly on the cores, and differently in each window.
    std::vector<CpuSet> places;
    for (const int cpu : cpus) places.insert(places.end(), neighbours, {cpu});
    const LoadThreads load{host_, places, LoadKind::cpu, LoadPriority::normal, 1};
    // The wait has to learn its new surroundings, and loaders' queues to find their level.
    const Seconds whole = window_ * job.kind.windows;
    static_cast<void>(job.pace(WaitMode::adaptive, neighbours == 0 ? job.kind.learning : Seconds{}, whole));

    Comparison found;
    std::array order{preload::Mode{WaitMode::adaptive}, preload::off};
    const Seconds window = whole * (neighbours == 0 && job.kind.windows == 1 ? idle_window_share : 1);
    const Seconds settling = window * settling_of_window;
    const auto start = std::chrono::steady_clock::now();
    const auto goes_on = [&] {
      const bool may_lose = neighbours > 0 && estimate_mean(found.ratios).low < 1;
      const Seconds most{most_seconds_ * (may_lose ? shared_of_idle_seconds : 1)};
      return needs_more_rounds(found.ratios, job_precision) && std::chrono::steady_clock::now() - start < most;
    };
    for (int round = 0; round < repeats_ || goes_on(); ++round, std::swap(order[0], order[1])) {
      std::map<preload::Mode, Pace> paces;
      for (const preload::Mode mode : order) paces[mode] = job.pace(mode, settling, window);
      const Pace plain = paces[preload::off];
      const Pace adaptive = paces[WaitMode::adaptive];
      found.plain_steps.push_back(plain.steps_per_s);
      found.ratios.push_back(adaptive.steps_per_s / plain.steps_per_s);
      found.plain_cores.push_back(plain.cpu_cores);
      found.wrapped_cores.push_back(adaptive.cpu_cores);
    }
    return found;
  }

  void print_table(std::list<WrappedJob>& jobs) const {
    Table table{{{"job"}}};
    for (const char* situation : {"idle: steps/s", "shared: steps/s"}) {
      table.columns.insert(
          table.columns.end(),
          {{situation, true}, {"wrapped ÷ plain", true}, {"±", true}, {"cores", true}, {"wrapped", true}});
    }
    table.columns.push_back({"outputs"});
    std::array<std::vector<double>, 2> loop_ratios;
    for (; !jobs.empty(); jobs.pop_front()) {
      const WrappedJob& job = jobs.front();
      job.program.signal_all(SIGCONT);
      const std::array both{compare(job, std::max<int>(static_cast<int>(host_.cpus().size()) - 1, 1), 0),
                            compare(job, job.kind.shared_cores, neighbours_per_core)};
      auto& row = table.rows.emplace_back(std::vector{job.kind.line});
      for (std::size_t index = 0; index < both.size(); ++index) {
        const Comparison& found = both[index];
        const double ratio = geometric_mean(found.ratios);
        row.insert(row.end(), {rounded(estimate_mean(found.plain_steps).value), fmt::format("{:.3f}", ratio),
                               fmt::format("{:.3f}", estimate_mean(found.ratios).half_width()),
                               fmt::format("{:.2f}", estimate_mean(found.plain_cores).value),
                               fmt::format("{:.2f}", estimate_mean(found.wrapped_cores).value)});
        if (job.kind.mostly_waits) loop_ratios[index].push_back(ratio);
      }
      row.push_back(job.outputs);
    }
    fmt::print("Measured. Shared is beside {} busy threads for each core. Cores are the main process's.\n{}",
               neighbours_per_core, terminal_table(table));
    if (loop_ratios[0].empty()) return;
    fmt::print("PyTorch and CuPy loops, wrapped ÷ plain: {:.3f} idle, {:.3f} shared\n", geometric_mean(loop_ratios[0]),
               geometric_mean(loop_ratios[1]));
  }

  const Host host_;
  std::string only_;
  std::string window_text_ = "150ms";
  Seconds window_{};
  int repeats_ = 4;
  double most_seconds_ = 10;
  std::string folder_ = "bench/jobs";
  bool checks_outputs_ = false;
};

}  // namespace

void add_jobs_command(CLI::App& program) {
  add_command<JobsCommand>(program, "jobs", "Whole jobs with the adaptive wait, against their own");
}

}  // namespace hostpace::bench
