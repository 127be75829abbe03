// What `advise` and `try` say of whole jobs, against each job's own clock and a profiler in the same process.
#include <fmt/ranges.h>

#include <csignal>
#include <list>
#include <regex>

#include "bench/commands.hpp"
#include "bench/examined_job.hpp"
#include "bench/own_clock.hpp"
#include "bench/program.hpp"
#include "job/preload.hpp"
#include "output/text.hpp"
#include "results/result_file.hpp"
#include "runner/load_threads.hpp"

namespace hostpace::bench {
namespace {

constexpr int errors_from_job = 200;

struct Examination {
  enum class Kind {
    advice,   ///< With its trials, and then the profiler.
    figures,  ///< Without the trials.
    cause,    ///< Without the profiler too.
    traced,   ///< As `figures`, under --stop.
    sweep,
    cost,  ///< Of being observed.
  };
  std::string name;
  Kind kind;
  std::string job;
  /// The right cause; or the axes of a sweep.
  std::string expected;
  int cores = 0;  ///< Zero for all.
  int neighbours = 0;
  /// hostpace's steps in one of the job's.
  int steps_in_one = 1;
  /// For how long, at most, a sweep's cells are held afterwards.
  Seconds held{};

  [[nodiscard]] bool is_sweep() const { return kind == Kind::sweep; }
};

Examination sweep_of(std::string name, std::string job, std::string axes, Seconds held = {}, int steps_in_one = 1) {
  return {std::move(name), Examination::Kind::sweep, std::move(job), std::move(axes), 0, 0, steps_in_one, held};
}

/// The share that the verdict gives in words, which is what a user reads. Unset if it gives only a bound.
std::optional<double> busy_on_screen(const Json& answer) {
  const std::string verdict = answer.at("findings").at(0).at("text");
  std::smatch found;
  if (!std::regex_search(verdict, found, std::regex{"busy ([0-9.]+)%"})) return std::nullopt;
  return std::stod(found[1]) / 100;
}

std::vector<Examination> examinations() {
  using enum Examination::Kind;
  // Eight loaders make about 14 batches a second on an H200, and the card takes 35.
  return {{"train", advice, "train_loaders.py", "loaders"},
          {"cost-cpp", cost, "solver --rows 1 --sweeps 60"},
          {"neighbours", advice, "loop.py --size 3072", "neighbours", 1, 2},
          {"serve", figures, "serve_pageable.py", "copies"},
          {"decode", figures, "decode_eager.py", "launching"},
          {"finetune", figures, "finetune.py", "gpu"},
          {"ahead", figures, "train_ahead.py", "gpu"},
          {"copies-beside", figures, "overlap_copies.py --uploads 4", "copies"},
          {"copies-in-line", figures, "overlap_copies.py --beside 0", "copies"},
          {"copies-ahead", figures, "prefetch_batches.py", "copies"},
          {"jax", cause, "train_jax.py", "gpu"},
          {"few-cores", cause, "train_loaders.py", "cores", 4},
          {"slow-storage", cause, "train_loaders.py --storage 0.004", "storage"},
          // It costs the job about a tenth.
          {"mild-storage", figures, "loop.py --size 8192 --storage 0.0025", "storage"},
          {"traced-graphed", traced, "decode_graphed.py", "gpu"},
          {"solver", cause, "solver", "gpu"},
          // They take turns at Python's lock.
          {"threads", figures, "threads.py", "launching", 0, 0, 4},
          {"overlap", figures, "overlap_copies.py", "gpu"},
          {"poll", figures, "poll_event.py", "gpu"},
          {"infer", figures, "infer_eager.py", "launching"},
          {"few-loaders", figures, "train_loaders.py --loaders 2", "loaders"},
          {"graphed", figures, "decode_graphed.py", "gpu"},
          sweep_of("try-train", "train_loaders.py", "--cores cpus,8,4 --load 0,4 --wait auto,adaptive", 110s),
          sweep_of("try-waits", "loop.py", "--cores 1 --load 0,2 --wait auto,blocking,adaptive", 30s),
          sweep_of("try-audio", "tag_audio.py", "--cores 3,6 --load 0,3 --wait auto", 45s),
          sweep_of("try-serve", "serve_pageable.py", "--cores 1,2 --load 0,2 --wait auto", 45s),
          sweep_of("try-decode", "decode_eager.py", "--cores 1 --load 0,2", 45s),
          sweep_of("try-threads", "threads.py", "--cores 1,4", 35s, 4),
          sweep_of("try-graphed", "decode_graphed.py", "--cores 1 --load 0,2", 20s),
          sweep_of("try-ahead", "train_ahead.py", "--cores 1 --load 0,2", 30s),
          sweep_of("try-overlap", "overlap_copies.py", "--cores 1 --load 0,2", 20s),
          sweep_of("try-poll", "poll_event.py", "--cores 1 --load 0,2", 20s),
          sweep_of("try-solver", "solver", "--cores 1 --load 0,2", 20s),
          {"traced-serve", traced, "serve_pageable.py", "copies"},
          {"cost-python", cost, "small_kernels.py"},
          sweep_of("link-pinned", "overlap_copies.py", "--link native,gen3x4 --wait auto --repeats 2"),
          sweep_of("link-pageable", "serve_pageable.py", "--link native,gen3x4 --wait auto --repeats 2"),
          {"cost-loop", cost, "loop.py"}};
}

class AnswersCommand {
 public:
  explicit AnswersCommand(CLI::App& command) {
    command.add_option("--only", only_, "Only the examinations whose names this regular expression finds");
    command.add_option("--out", out_, "A folder for each one's output, result and saved step")->capture_default_str();
    command.add_option("--seconds", seconds_, "Begin no examination after this long")->capture_default_str();
    command.add_option("--holds", holds_, "A factor on how long try's cells are held")->capture_default_str();
    command.add_option("--cost-seconds", cost_seconds_, "How long each cost is measured")->capture_default_str();
    command.add_option("--job", job_, "This command in place of every job's, to test the benchmark");
  }

  int run() {
    const Duration start = monotonic_now();
    std::filesystem::create_directories(out_);
    for (const Examination& examination : examinations()) {
      if (std::regex_search(examination.name, std::regex{only_})) turns_.emplace_back(*this, examination);
    }
    for (const Turn& turn : turns_) turn.job.await_start();
    for (Turn& turn : turns_) {
      if (Seconds{monotonic_now() - start}.count() > seconds_) {
        fmt::print("{} was not begun, for lack of time\n", turn.examination.name);
        continue;
      }
      try {
        examine(turn);
      } catch (const std::exception& error) {
        fmt::print("{}: {}\n", turn.examination.name, error.what());
      }
      if (!turn.is_profiled) turn.job.end();
      fmt::print("{} done at {}\n", turn.examination.name, rounded(monotonic_now() - start));
      std::fflush(stdout);
    }
    print_advice();
    fmt::print("{}", ratio_errors("held cells, with equal weight for each job", ratio_errors_));
    return exit_done;
  }

 private:
  struct Turn {
    Turn(const AnswersCommand& command, const Examination& chosen)
        : examination(chosen),
          job(command.out_ + "/" + chosen.name, command.words_before(chosen), command.launch_of(*this)) {}

    Examination examination;
    /// For the cost, the benchmark is the observer.
    SharedTally tally;
    SharedRecord record;
    ExaminedJob job;
    std::optional<Json> answer;
    Seconds answer_time{};
    double own_rate = 0;
    bool is_profiled = false;
  };

  [[nodiscard]] std::vector<std::string> words_before(const Examination& examination) const {
    using enum Examination::Kind;
    if (examination.kind == cost) return {};
    const std::string stem = out_ + "/" + examination.name;
    std::vector<std::string> words = words_of(examination.is_sweep()       ? "try " + examination.expected
                                              : examination.kind == advice ? "advise"
                                                                           : "advise --time-limit 10ms");
    if (examination.kind == traced) words.emplace_back("--stop");
    if (!examination.is_sweep()) words.insert(words.end(), {"--save", stem + ".toml"});
    words.insert(words.end(), {"--json", stem + ".json", "--"});
    words.insert(words.begin(), built("bin/hostpace"));
    return words;
  }

  [[nodiscard]] Launch launch_of(const Turn& turn) const {
    Launch launch = job_launch(job_.empty() ? turn.examination.job : job_, "bench/jobs", "1e9");
    using enum Examination::Kind;
    const auto kind = turn.examination.kind;
    if (kind == advice || kind == figures || kind == traced) append(launch.arguments, words_of("--profiled 1"));
    if (kind != cost) return launch;
    append(launch.arguments, words_of("--every 0"));
    launch.environment = preload_environment({preload::off}, turn.tally.path());
    launch.environment.insert(turn.record.variable());
    return launch;
  }

  [[nodiscard]] CpuSet last_cpus(int count) const {
    CpuSet cpus;
    const std::span all{host_.cpus()};
    for (const Cpu& cpu : all.last(count > 0 ? std::min<std::size_t>(count, all.size()) : all.size()))
      cpus.insert(cpu.number);
    return cpus;
  }

  void examine(Turn& turn) {
    using enum Examination::Kind;
    const Examination& examination = turn.examination;
    const CpuSet cpus = last_cpus(examination.cores);
    turn.job.keep_on(cpus);
    std::optional<LoadThreads> neighbours{
        std::in_place, host_, std::vector(examination.neighbours, cpus), LoadKind::cpu, LoadPriority::normal, 1};
    turn.job.open_gate();
    if (examination.kind == cost)
      return fmt::print("\n{}: {}\n", examination.job,
                        cost_of_observing(turn.job, turn.record, Seconds{cost_seconds_}));
    const Json answer = turn.job.await_answer();
    const Seconds now = monotonic_now();
    const Json& rank = answer.at("job").at("ranks").at(0);
    const Seconds from{rank.at("window_s").at(0).get<double>()};
    turn.answer_time = now - from;

    if (examination.is_sweep()) {
      const SweepScore score = score_sweep(host_, turn.job, result_from(answer, examination.name),
                                           {examination.held * holds_, rank.at("loaders"), examination.steps_in_one});
      // Each job counts alike, whatever its number of cells.
      for (int rank_of_error = 0; rank_of_error < errors_from_job && !score.errors.empty(); ++rank_of_error)
        ratio_errors_.push_back(quantile(score.errors, (rank_of_error + 0.5) / errors_from_job));
      return fmt::print("\ntry {} -- {}: {} once steady\n{}", examination.expected, examination.job,
                        rounded(turn.answer_time), score.report);
    }

    turn.answer = answer;
    turn.own_rate = turn.job.own_rate(from, Seconds{rank.at("window_s").at(1).get<double>()});
    if (examination.kind == cause) return;
    if (examination.kind != traced) {
      neighbours.reset();
      turn.job.keep_on(host_.allowed());
      kill(rank.at("id"), SIGUSR1);
    }
    turn.job.await_profile();
    turn.is_profiled = true;
  }

  void print_advice() const {
    Table table{{{"examination"},
                 {"cause"},
                 {"expected"},
                 {"steps/s", true},
                 {"error", true},
                 {"GPU busy", true},
                 {"from"},
                 {"profiler", true},
                 {"points out", true},
                 {"NVML", true},
                 {"time", true}}};
    for (const Turn& turn : turns_) {
      if (!turn.answer) continue;
      const Json& job = turn.answer->at("job");
      const double rate = job.at("steps_per_s").get<double>() / turn.examination.steps_in_one;
      const auto kernels = turn.is_profiled ? turn.job.kernel_time() : std::nullopt;
      const auto points = [](double share) { return fmt::format("{:.1f}%", share * 100); };
      const auto busy = busy_on_screen(*turn.answer);
      const double profiled = kernels.value_or(0s).count() * turn.own_rate;
      table.rows.push_back({turn.examination.name, turn.answer->at("findings").at(0).at("cause"),
                            turn.examination.expected, rounded(rate), signed_percent(rate / turn.own_rate - 1),
                            busy ? percent(*busy) : "a bound", job.at("gpu_busy_from"),
                            kernels ? points(profiled) : "-",
                            kernels && busy ? fmt::format("{:+.1f}", (*busy - profiled) * 100) : "-",
                            points(job.at("gpus").at(0).value("utilisation", 0.0)), rounded(turn.answer_time)});
    }
    fmt::print("\nMeasured. The time is from the start of the steady window to the answer.\n{}", terminal_table(table));
  }

  const Host host_;
  std::string only_;
  std::string out_ = "answers";
  double seconds_ = 1e9;
  double holds_ = 1;
  double cost_seconds_ = 4;
  std::string job_;
  std::list<Turn> turns_;
  std::vector<double> ratio_errors_;
};

}  // namespace

void add_answers_command(CLI::App& program) {
  add_command<AnswersCommand>(program, "answers", "What advise and try say of whole jobs, against their own clocks");
}

}  // namespace hostpace::bench
