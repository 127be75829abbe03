// How the time and memory of a whole plan grow with its cells and its GPUs.
#include <fmt/ranges.h>
#include <sys/resource.h>

#include "bench/plan/commands.hpp"
#include "commands/plan/request.hpp"
#include "output/output_file.hpp"
#include "output/text.hpp"
#include "results/result_file.hpp"
#include "topology/load.hpp"

namespace hostpace::bench {
namespace {

/// Pairs of GPUs behind switches, on one memory: every copy has two links to share.
Topology box_with(int gpus) {
  std::string text = fmt::format("cores_per_socket = {}\nthreads_per_core = 2\nmemory_gbps = 100\n", gpus);
  for (int pair = 0; pair < gpus / 2; ++pair) {
    text += fmt::format(
        "[[switch]]\nname = 's{0}'\nlink = 'gen4x16'\n[[gpu]]\non = 's{0}'\nlink = 'gen4x16'\ncount = 2\n", pair);
  }
  return parse_description(text, "box");
}

/// The formulas cover `brief` steps. Beside load the scheduler is simulated for a `job`, and for a `server` always.
const std::map<std::string, std::map<std::string, std::string>> steps{
    {"brief", {{"host-work", "50us"}}},
    {"job", {{"depth", "40"}, {"launch-work", "20us"}}},
    {"server", {{"depth", "10"}, {"launch-work", "20us"}, {"threads", "4"}, {"interlock", "python"}}}};

Experiment experiment_with(int cells, const std::string& step) {
  constexpr int cells_for_each_kernel = 100;
  std::vector<std::string> kernels;
  for (int index = 1; index <= cells / cells_for_each_kernel; ++index)
    kernels.push_back(fmt::format("{}us", index * 1'000'000 / cells));
  Experiment experiment;
  for (const auto& [axis, list] :
       {std::pair<const char*, std::string>{"kernel", fmt::format("{}", fmt::join(kernels, ","))},
        {"cores", "gpus/2,gpus"},
        {"load", "0,cores"},
        {"upload", "0,64KiB,1MiB,4MiB,16MiB"},
        {"jitter", "0.1"}}) {
    override_axis(experiment, axis_named(axis), list);
  }
  for (const auto& [axis, value] : steps.at(step)) override_axis(experiment, axis_named(axis), value);
  return experiment;
}

class SpeedCommand {
 public:
  explicit SpeedCommand(CLI::App& command) {
    command.add_option("--cells", cells_, "A multiple of 100")->check(CLI::Range(100, static_cast<int>(most_cells)));
    command.add_option("--gpus", gpus_, "An even number")->check(CLI::Range(2, most_workers));
    command.add_option("--step", step_, "brief, job or server")->check(CLI::IsMember(steps));
  }

  [[nodiscard]] int run() const {
    const PlanAnswer planned = answer({.jobs = {{"", experiment_with(cells_, step_)}}, .parts = {{box_with(gpus_)}}});
    const std::size_t written =
        document_for_terminal(plan_document(planned)).size() + result_text(planned.result).size();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](timeval time) {
      return Seconds{std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec}};
    };
    OutputFile{"-"}.write(
        fmt::format("{} {} cells on {} GPUs, with findings and {} MB of text and JSON: {} of CPU, {} MB at most\n",
                    planned.result.cells.size(), step_, gpus_, rounded(static_cast<double>(written) / 1e6),
                    rounded(seconds(usage.ru_utime) + seconds(usage.ru_stime)), usage.ru_maxrss * 1024 / 1'000'000));
    return exit_done;
  }

 private:
  int cells_ = 10'000;
  int gpus_ = 8;
  std::string step_ = "brief";
};

}  // namespace

void add_speed_command(CLI::App& program) {
  add_command<SpeedCommand>(program, "speed", "The time and memory of a large plan");
}

}  // namespace hostpace::bench
