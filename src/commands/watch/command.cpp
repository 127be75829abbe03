#include "cli/command.hpp"

#include "cli/outputs.hpp"
#include "commands/watch/watched.hpp"

namespace hostpace {
namespace {

// /proc counts some times in ticks of 10 ms.
constexpr Duration shortest_watch = 100ms;
constexpr Duration longest_watch = 60min;

class WatchCommand {
 public:
  explicit WatchCommand(CLI::App& command) : outputs_(command, {"save"}) {
    add_parsed_option(command, "PID", "", "A process, or one of its threads; its descendants are watched too",
                      [this](const std::string& text) {
                        pid_ = static_cast<pid_t>(parse_count(text, 1, std::numeric_limits<pid_t>::max()));
                      })
        ->required();
    add_parsed_option(command, "--time", "TIME", "How long to watch; " + to_text(time_) + " by default",
                      [this](const std::string& text) { time_ = parse_duration(text, shortest_watch, longest_watch); });
    command.get_option("--save")->description("Write its cores, quota and load here, as an experiment file");
  }

  int run() {
    outputs_.open();
    const Watched watched = observe(pid_, time_);
    outputs_.write(watch_answer(watched));
    return exit_done;
  }

 private:
  Outputs outputs_;
  pid_t pid_ = 0;
  Duration time_ = 3s;
};

const bool has_watch_command =
    register_command<WatchCommand>("watch", "What holds back this job that is already running?");

}  // namespace
}  // namespace hostpace
