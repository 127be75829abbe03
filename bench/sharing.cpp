// The waits on a simulated core, for steps with milliseconds of host work, which need too long on a card to try many.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "bench/commands.hpp"
#include "bench/sharing_workers.hpp"

namespace hostpace::bench {
namespace {

/// Two to four workers and up to two busy threads, with 3 to 30 ms of host work and a kernel of 0.3 to 4 times that.
Config random_cell(std::mt19937& random) {
  const auto between = [&](double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution{}(random));
  };
  const auto rounded = [](auto time) { return std::chrono::round<std::chrono::milliseconds>(time); };
  Config config{.gpus = std::uniform_int_distribution{2, 4}(random), .jitter = 0.1};
  config.load = std::max(std::uniform_int_distribution{-1, 2}(random), 0);
  config.host_work = rounded(1ms * between(3, 30));
  config.kernel = rounded(config.host_work * between(0.3, 4));
  return config;
}

class SharingCommand {
 public:
  explicit SharingCommand(CLI::App& command) {
    command.add_option("--cells", cells_, "For each shape of step")->check(CLI::Range(1, 1000))->capture_default_str();
    command.add_option("--seed", seed_, "Draws the cells")->capture_default_str();
    add_parsed_option(command, "--time", "TIME", "Simulated, from the start of the program [20s]",
                      [this](const std::string& text) { length_ = parse_duration(text, 1s, 1h); });
    add_parsed_option(command, "--workers", "KIND", "threads, processes of one command, or commands [threads]",
                      [this](const std::string& text) { kinship_ = parse_name<Kinship>("kind", text); });
  }

  [[nodiscard]] int run() const {
    std::mt19937 random{seed_};
    std::vector<Contest> contests;
    for (const std::string& shape : names_of<StepShape>) {
      for (int cell = 0; cell < cells_; ++cell) contests.push_back(contest(shape, random_cell(random)));
    }
    fmt::print("{}", ratio_report(contests, {"adaptive"}));
    return exit_done;
  }

 private:
  [[nodiscard]] Contest contest(const std::string& shape, Config config) const {
    Contest contest{shape, config, Source::predicted};
    for (const WaitMode wait : {WaitMode::spin, WaitMode::yield, WaitMode::blocking, WaitMode::adaptive}) {
      config.wait = wait;
      contest.paces[name_of(wait)] =
          pace_on_simulated_core(config, parse_name<StepShape>("shape", shape), kinship_, length_, seed_);
    }
    return contest;
  }

  int cells_ = 24;
  unsigned seed_ = 1;
  Duration length_ = 20s;
  Kinship kinship_ = Kinship::threads;
};

}  // namespace

void add_sharing_command(CLI::App& program) {
  add_command<SharingCommand>(program, "sharing", "Workers with long host work on one simulated core");
}

}  // namespace hostpace::bench
