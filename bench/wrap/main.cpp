// Programs under `hostpace wrap`, against the same programs plain. They start together, then take turns on the card.
#include <fmt/core.h>

#include <list>

#include "bench/wrap/worker.hpp"
#include "cli/command.hpp"
#include "input/error.hpp"
#include "input/words.hpp"
#include "launch/preload.hpp"
#include "report/output_file.hpp"
#include "report/table.hpp"
#include "results/estimate.hpp"
#include "runner/load_threads.hpp"

namespace hostpace::bench {
namespace {

constexpr int busy_neighbours = 2;
constexpr double warm_up_of_window = 0.25;

using Names = std::vector<std::string>;

Names each_size(const Names& stems, const std::vector<int>& sizes) {
  Names names;
  for (const std::string& stem : stems) {
    for (const int size : sizes) names.push_back(fmt::format("{}-{}", stem, size));
  }
  return names;
}

/// Each list runs in one process. On an H100 or H200 the sizes give steps of about 0.3, 1 and 3 ms.
std::vector<Names> gpu_bound_workloads() {
  const std::vector sides{2048, 3072, 4096};
  return {each_size({"torch-item", "torch-cpu", "torch-event", "torch-synchronize"}, sides),
          each_size({"cupy-get"}, sides), each_size({"runtime-stream", "runtime-copy"}, {42'000, 140'000, 420'000})};
}

std::vector<Names> other_workloads() {
  return {{"resnet-eager", "resnet-graph", "decoding", "training"}, {"jax-1024", "jax-4096"}};
}

struct Pair {
  Pair(const Names& plain_command, const Names& wrapped_command) : plain(plain_command), wrapped(wrapped_command) {}
  Worker plain;
  Worker wrapped;
};

struct Program {
  Names workloads;
  /// Several, as two processes of one program differ in speed by a percent or two.
  std::list<Pair> pairs;
};

class WrapBench {
 public:
  explicit WrapBench(CLI::App& command) : gpu_bound_(command.get_name() == "gpu-bound") {
    command.add_option("--wait", wait_, "The wait of the wrapped programs")->capture_default_str();
    command.add_option("--time", window_text_, "One window")->capture_default_str();
    command.add_option("--repeats", repeats_, "Windows for each process")->check(CLI::PositiveNumber);
    command.add_option("--pairs", pairs_, "Processes of each program, plain and wrapped")->check(CLI::PositiveNumber);
    command.add_option("--only", only_, "Only the workloads whose names hold this text");
  }

  int run() {
    window_ = at_place("--time", [&] { return parse_duration(window_text_, 1ms, 60s); });
    for (Names workloads : gpu_bound_ ? gpu_bound_workloads() : other_workloads()) {
      std::erase_if(workloads, [&](const std::string& name) { return name.find(only_) == std::string::npos; });
      if (!workloads.empty()) start(workloads);
    }
    if (programs_.empty()) throw InputError("--only: no workload's name holds {}", in_quotes(only_));
    each_worker([](Worker& worker) { worker.digests(); });

    const Host host;
    if (gpu_bound_) {
      const CpuSet core{host.cpus().back().number};
      each_worker([&](Worker& worker) { worker.keep_on(core); });
      compare("One core, idle");
      const LoadThreads load{host, std::vector(busy_neighbours, core), LoadKind::cpu, LoadPriority::normal, 1};
      compare("One core, two busy neighbours");
    } else {
      compare("All cores, idle");
    }
    each_worker([&](Worker& worker) { worker.keep_on(host.allowed()); });
    each_worker([](Worker& worker) { worker.dismiss(); });
    each_worker([](Worker& worker) { worker.wait(); });
    return outputs_differ_ ? exit_failed : exit_done;
  }

 private:
  void start(const Names& workloads) {
    const auto build = wrap_library().parent_path().parent_path();
    Names plain = workloads[0].starts_with("runtime") ? Names{build / "bench/wrap/runtime-workloads"}
                                                      : Names{"python3", build / "bench/wrap/workloads.py"};
    plain.insert(plain.end(), workloads.begin(), workloads.end());
    Names wrapped{build / "bin/hostpace", "wrap", "--wait", wait_, "--"};
    wrapped.insert(wrapped.end(), plain.begin(), plain.end());
    Program& program = programs_.emplace_back(Program{workloads});
    for (int pair = 0; pair < pairs_; ++pair) program.pairs.emplace_back(plain, wrapped);
  }

  void each_worker(const std::function<void(Worker&)>& action) {
    for (Program& program : programs_) {
      for (Pair& pair : program.pairs) {
        action(pair.plain);
        action(pair.wrapped);
      }
    }
  }

  struct Comparison {
    std::vector<double> plain_steps, ratios, plain_cpu, wrapped_cpu;
    bool same_outputs = true;
  };

  Comparison compare(Program& program, std::size_t index) const {
    Comparison all;
    const auto pace_of = [&](Worker& worker) {
      return worker.measure(program.workloads[index], window_ * warm_up_of_window, window_);
    };
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      for (Pair& pair : program.pairs) {
        const bool plain_first = all.ratios.size() % 2 == 0;
        const Pace first = pace_of(plain_first ? pair.plain : pair.wrapped);
        const Pace second = pace_of(plain_first ? pair.wrapped : pair.plain);
        const auto [plain, wrapped] = plain_first ? std::pair{first, second} : std::pair{second, first};
        all.plain_steps.push_back(plain.steps_per_s);
        all.ratios.push_back(wrapped.steps_per_s / plain.steps_per_s);
        all.plain_cpu.push_back(plain.cpu_cores);
        all.wrapped_cpu.push_back(wrapped.cpu_cores);
        all.same_outputs &= pair.plain.digests().at(index) == pair.wrapped.digests().at(index);
      }
    }
    return all;
  }

  void compare(std::string_view situation) {
    Table table{{{"workload"},
                 {"plain step", true},
                 {"steps, wrapped / plain", true},
                 {"±", true},
                 {"plain CPU", true},
                 {"wrapped CPU", true},
                 {"outputs"}}};
    const auto mean = [](const std::vector<double>& values) { return estimate_mean(values).value; };
    std::vector<double> ratios;
    std::vector<double> cpu;
    for (Program& program : programs_) {
      for (std::size_t index = 0; index < program.workloads.size(); ++index) {
        const Comparison all = compare(program, index);
        const Estimate gain = estimate_mean(all.ratios);
        ratios.push_back(gain.value);
        cpu.push_back(mean(all.wrapped_cpu));
        outputs_differ_ |= !all.same_outputs;
        table.rows.push_back({program.workloads[index], rounded(Seconds{1 / mean(all.plain_steps)}),
                              fmt::format("{:.3f}", gain.value), fmt::format("{:.3f}", gain.half_width()),
                              fmt::format("{:.2f}", mean(all.plain_cpu)), fmt::format("{:.2f}", cpu.back()),
                              all.same_outputs ? "identical" : "DIFFERENT"});
      }
    }
    OutputFile{"-"}.write(fmt::format("{}; wait {}, measured\n{}Geometric mean {:.3f}, on {:.2f} of a core.\n\n",
                                      situation, wait_, terminal_table(table), geometric_mean(ratios), mean(cpu)));
  }

  bool gpu_bound_;
  std::string wait_ = "adaptive";
  std::string window_text_ = "200ms";
  Seconds window_{};
  int repeats_ = 3;
  int pairs_ = 1;
  std::string only_;
  std::list<Program> programs_;
  bool outputs_differ_ = false;
};

}  // namespace
}  // namespace hostpace::bench

int main(int argc, char** argv) {
  using namespace hostpace;
  CLI::App program{"Programs under hostpace wrap, against the same programs plain.", "hostpace-bench-wrap"};
  add_command<bench::WrapBench>(program, "gpu-bound", "Steps of 0.3 to 3 ms on one core, idle and with neighbours");
  add_command<bench::WrapBench>(program, "others", "Programs that have little to gain, and should lose nothing");
  return run_program(program, argc, argv, "gpu-bound");
}
