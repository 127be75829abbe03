// The suites on a plain CUDA program: under CUDA's waits, with the library, and under `hostpace wrap`, by turns.
#include <fmt/ranges.h>

#include "bench/commands.hpp"
#include "bench/program.hpp"
#include "bench/ratios.hpp"
#include "bench/suites.hpp"
#include "input/error.hpp"
#include "runner/load_threads.hpp"

namespace hostpace::bench {
namespace {

// As `run` has it.
constexpr Duration workers_warm_up = 50ms;
// A built-in wait that is slower than this share of the best sits out the further rounds of a close contest.
constexpr double far_behind = 0.85;
constexpr double cell_precision = 0.02;

/// The program has threads, kernels and host work, and nothing else.
bool workers_can_run(const Config& config) {
  return config.driver == DriverKind::threads && config.quota == 0 && !config.has_copies() && !config.lockstep &&
         !config.graphs;
}

bool is_ours(const std::string& wait) { return wait == "wrap" || wait == "library"; }

class WrapSuites {
 public:
  explicit WrapSuites(CLI::App& command) {
    command.add_option("--suite", suites_, "Which suites")
        ->delimiter(',')
        ->check(CLI::IsMember(suite_names()))
        ->capture_default_str();
    command.add_option("--wait", waits_, "Which waits; ratios need spin")
        ->delimiter(',')
        ->check(CLI::IsMember({"auto", "spin", "yield", "blocking", "library", "wrap"}))
        ->capture_default_str();
    command.add_option("--time", window_text_, "One trial")->capture_default_str();
    command.add_option("--repeats", repeats_, "Trials of each wait")->check(CLI::PositiveNumber)->capture_default_str();
    command.add_option("--most-repeats", most_repeats_, "A close contest goes on until it is known to 2%, or this far")
        ->capture_default_str();
  }

  int run() {
    window_ = at_place("--time", [&] { return parse_duration(window_text_, 1ms, 60s); });
    Program plain{{.arguments = {built("bench/jobs/workers")}}};
    Program under_wrap{{.arguments = {built("bin/hostpace"), "wrap", "--", built("bench/jobs/workers")}}};
    fmt::print("{}\n", fmt::join(plain.read_line(), " "));
    under_wrap.read_line();

    std::vector<Contest> contests;
    for (const std::string& suite : suites_) {
      for (const auto& [sweep, config] : suite_cells(suite, static_cast<int>(host_.cpus().size()))) {
        if (workers_can_run(config)) contests.push_back(contest(sweep, config, plain, under_wrap));
      }
    }
    std::erase_if(waits_, [](const std::string& wait) { return !is_ours(wait); });
    std::ranges::sort(waits_);
    fmt::print("{}", ratio_report(contests, waits_));
    under_wrap.dismiss();
    return exit_done;
  }

 private:
  /// Worker i and load thread i are on core i, round the cores, unless the cell pins nothing.
  [[nodiscard]] std::vector<CpuSet> dealt(const CpuSet& cores, const Config& config, int threads) const {
    std::vector<CpuSet> places;
    places.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      places.push_back(config.pin == Pin::none ? cores : CpuSet{*std::next(cores.begin(), thread % config.cores)});
    }
    return places;
  }

  Contest contest(const std::string& suite, const Config& config, const Program& plain, const Program& under_wrap) {
    CpuSet cores;
    for (const Cpu& cpu : std::span{host_.cpus()}.last(config.cores)) cores.insert(cpu.number);
    std::string request =
        fmt::format("{} {} {} {} {} {} {} {}", config.kernel.count(), config.other_kernel.count(), config.phase,
                    config.jitter, config.depth, config.host_work.count(), workers_warm_up.count(), window_.count());
    for (const CpuSet& place : dealt(cores, config, config.gpus)) {
      request += fmt::format(" {}", place.size() == 1 ? *place.begin() : -1);
    }
    plain.keep_on(cores);
    under_wrap.keep_on(cores);
    const LoadThreads load{host_, dealt(cores, config, config.load), config.load_kind, config.load_priority, 1};

    Contest contest{suite, config, config.gpus > 1 ? Source::shared_card : Source::measured};
    std::map<std::string, std::vector<double>> speeds, cores_used;
    std::vector<std::string> running = waits_;
    for (int round = 1;; ++round) {
      for (const std::string& wait : running) {
        const Program& program = wait == "wrap" ? under_wrap : plain;
        program.write_line((wait == "wrap" ? "auto" : wait) + " " + request);
        const auto answer = program.read_line();
        speeds[wait].push_back(std::stod(answer.at(0)));
        cores_used[wait].push_back(std::stod(answer.at(1)));
        contest.paces[wait] = {estimate_mean(speeds[wait]).value, estimate_mean(cores_used[wait]).value};
      }
      // So that a drift favours none.
      std::ranges::reverse(running);
      if (round < repeats_) continue;
      const std::string best = best_built_in(contest);
      const auto is_undecided = [&](const std::string& wait) {
        std::vector<double> ratios(std::min(speeds[wait].size(), speeds[best].size()));
        for (std::size_t index = 0; index < ratios.size(); ++index)
          ratios[index] = speeds[wait][index] / speeds[best][index];
        return is_ours(wait) && needs_more_rounds(ratios, cell_precision);
      };
      if (round >= most_repeats_ || std::ranges::none_of(running, is_undecided)) break;
      std::erase_if(running, [&](const std::string& wait) {
        return !is_ours(wait) && contest.paces[wait].steps_per_s < contest.paces[best].steps_per_s * far_behind;
      });
    }
    return contest;
  }

  const Host host_;
  std::vector<std::string> suites_{"loaded", "crowded", "idle"};
  std::vector<std::string> waits_{"spin", "yield", "blocking", "library", "wrap"};
  std::string window_text_ = "150ms";
  Duration window_{};
  int repeats_ = 2;
  int most_repeats_ = 12;
};

}  // namespace

void add_wrap_command(CLI::App& program) {
  add_command<WrapSuites>(program, "wrap", "A plain CUDA program under wrap, against the library and CUDA's waits");
}

}  // namespace hostpace::bench
