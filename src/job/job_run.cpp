#include "job/job_run.hpp"

#include <fcntl.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "input/error.hpp"
#include "input/words.hpp"
#include "system/interrupt.hpp"

namespace hostpace {
namespace {

constexpr Duration end_poll = 20ms;
// Launchers such as mpirun need a moment to end the processes that they started, and a job may save its state.
constexpr Duration time_to_stop = 10s;
// The terminal's Ctrl-C has reached the job too, and its last words belong before the prompt.
constexpr Duration time_after_interrupt = 2s;
constexpr Duration note_interval = 1s;
constexpr std::size_t longest_quoted_line = 300;

Descriptor nameless_file() {
  std::string path = std::filesystem::temp_directory_path() / "hostpace-XXXXXX";
  Descriptor file{checked(mkostemp(path.data(), O_CLOEXEC | O_APPEND), "make a file for the command's output")};
  unlink(path.c_str());
  return file;
}

}  // namespace

JobStage::JobStage() : tally(SharedTally::Command::outlives_launcher), keeper(tally) {
  if (const auto why = why_no_library()) throw std::runtime_error("a job cannot be observed: " + *why);
}

preload::Mode mode_for(WaitMode wait) {
  if (wait != WaitMode::automatic) return wait;
  // An image may give every program the library already.
  const char* preloaded = std::getenv("LD_PRELOAD");
  const char* chosen = std::getenv(preload::wait_variable);
  if (preloaded == nullptr || std::strstr(preloaded, wrap_library().filename().c_str()) == nullptr) return preload::off;
  return chosen != nullptr && *chosen != '\0' ? parse_mode(chosen) : Wrapping{}.mode;
}

JobRun::JobRun(JobStage& stage, const JobStart& start)
    : stage_(stage),
      timeout_(start.timeout),
      ledger_{.is_disposable = start.is_disposable},
      asked_at_(monotonic_now()),
      continuations_(continuations()) {
  stage.tally.switch_to(mode_for(start.wait));
  // In this process group it may use the terminal, and it pauses with hostpace at Ctrl-Z.
  Launch launch{.arguments = start.command,
                .environment = preload_environment({mode_for(start.wait)}, stage.tally.path()),
                .own_group = false};
  launch.environment.insert(record_.variable());
  launch.environment.insert(start.environment.begin(), start.environment.end());
  const Descriptor nothing{checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null")};
  if (start.output == JobStart::Output::to_errors) launch.descriptors = {{STDOUT_FILENO, STDERR_FILENO}};
  if (start.output == JobStart::Output::kept_aside) {
    output_ = nameless_file();
    launch.descriptors = {
        {STDIN_FILENO, nothing.number()}, {STDOUT_FILENO, output_.number()}, {STDERR_FILENO, output_.number()}};
  }
  try {
    child_.emplace(launch);
  } catch (const std::system_error& error) {
    throw InputError("{}", error.what());
  }
  ledger_.processes = {pid()};
  if (ledger_.is_disposable) stage.keeper.record(ledger_);
}

JobRun::~JobRun() {
  if (!ledger_.is_disposable) {
    child_->release();
    return;
  }
  try {
    signal_all(ledger_, SIGKILL);
    stage_.keeper.record({});
  } catch (const std::exception& error) {
    fmt::print(stderr, "hostpace: {}\n", error.what());
  }
}

/// A process whose parent ends can no longer be found from the root.
void JobRun::note_processes() {
  const auto tree = process_trees({}, ledger_.processes);
  ledger_.processes = {pid()};
  for (const TaskStat& process : tree) ledger_.processes.insert(process.id);
  if (ledger_.is_disposable) stage_.keeper.record(ledger_);
  noted_at_ = monotonic_now();
}

bool JobRun::is_over() {
  const Duration now = monotonic_now();
  // Time in which it was suspended does not count.
  if (std::exchange(continuations_, continuations()) == continuations_) ran_ += now - asked_at_;
  asked_at_ = now;
  if (child_->ending()) return true;
  if (ledger_.is_disposable && now - noted_at_ > note_interval) note_processes();
  if (timeout_ && ran_ > *timeout_) {
    timed_out_ = true;
    stop();
  }
  return timed_out_ || interrupted();
}

bool JobRun::await_end(Duration limit) const {
  const Duration give_up = monotonic_now() + limit;
  while (!child_->ending() && monotonic_now() < give_up) std::this_thread::sleep_for(end_poll);
  return child_->ending().has_value();
}

void JobRun::stop() {
  record_.stop();
  const auto is_left = [&] {
    return std::ranges::any_of(process_trees({}, ledger_.processes), [](const auto& one) { return one.state != 'Z'; });
  };
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    note_processes();
    signal_all(ledger_, signal);
    // A shell makes what it starts in the background deaf to the first.
    if (await_end(time_to_stop) && !is_left()) return;
    if (signal == SIGKILL) return;
    const Duration give_up = monotonic_now() + (signal == SIGINT ? time_after_interrupt : time_to_stop);
    while (child_->ending() && is_left() && monotonic_now() < give_up) std::this_thread::sleep_for(end_poll);
  }
}

std::optional<Ending> JobRun::finish() {
  record_.stop();
  record_.forget(Duration::max());
  while (!is_over()) std::this_thread::sleep_for(end_poll);
  // The first process of a container takes all the others with it, so it passes the request on.
  if (!child_->ending() && (getpid() == 1 || ledger_.is_disposable)) stop();
  await_end(time_after_interrupt);
  return child_->ending();
}

std::optional<std::string> JobRun::failure() const {
  const auto ending = child_->ending();
  if (!timed_out_ && (!ending || ending->succeeded())) return std::nullopt;
  std::string last;
  std::ifstream output{output_path()};
  for (std::string line; std::getline(output, line);) {
    if (!trimmed(line).empty()) last = trimmed(line.substr(0, longest_quoted_line));
  }
  return (timed_out_ ? "ran for longer than " + to_text(*timeout_) : ending->text()) +
         (last.empty() ? "" : "; its last line was: " + last);
}

std::string JobRun::output_path() const { return fmt::format("/proc/self/fd/{}", output_.number()); }

std::string JobRun::why_no_calls() const {
  if (stage_.tally.seen().loads == 0)
    return "hostpace's library could not be loaded into it: it is statically linked, or set-user-id";
  return "no process of it launched CUDA work here. One that runs in a container, on another node or as another user "
         "is not seen; start hostpace there";
}

}  // namespace hostpace
