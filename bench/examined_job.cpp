#include "bench/examined_job.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "input/files.hpp"
#include "job/keeper.hpp"

namespace hostpace::bench {
namespace {

constexpr Duration file_poll = 5ms;
constexpr Duration longest_silence = 90s;

Launch gated(Launch launch, const std::vector<std::string>& before, int input, int output) {
  launch.arguments.insert(launch.arguments.end(), {"--gate", "1"});
  launch.arguments.insert(launch.arguments.begin(), before.begin(), before.end());
  launch.descriptors = {{STDIN_FILENO, input}, {STDOUT_FILENO, output}, {STDERR_FILENO, output}};
  return launch;
}

Descriptor new_output(const std::string& stem) {
  std::filesystem::remove(stem + ".json");
  return Descriptor{checked(open((stem + ".txt").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0644),
                            "write " + stem)};
}

}  // namespace

ExaminedJob::ExaminedJob(const std::filesystem::path& stem, const std::vector<std::string>& before, Launch job)
    : stem_(stem),
      output_(new_output(stem_)),
      child_(gated(std::move(job), before, gate_.reader.number(), output_.number())),
      file_(stem_ + ".txt") {}

template <class Test>
bool ExaminedJob::read_until(Test holds) const {
  for (Duration silence{}; !holds() && silence < longest_silence; silence += file_poll) {
    const bool ended = has_ended();
    file_.clear();
    for (std::string part; std::getline(file_, part);) {
      line_ += part;
      if (file_.eof()) break;
      const auto words = words_of(std::exchange(line_, ""));
      if (words.size() == 6 && words[1] == "steps/s,") {
        progress_.push_back({std::stod(words[3]), Seconds{std::stod(words[5])}});
      } else if (!words.empty()) {
        lines_[words[0]] = words;
      }
    }
    if (ended || holds()) break;
    std::this_thread::sleep_for(file_poll);
  }
  return holds();
}

std::vector<std::string> ExaminedJob::await_line(const std::string& first_word) const {
  return read_until([&] { return lines_.contains(first_word); }) ? lines_.at(first_word) : std::vector<std::string>{};
}

void ExaminedJob::await_start() const { await_line("outputs"); }

void ExaminedJob::open_gate() const {
  if (has_ended()) throw std::runtime_error("the job did not start; see " + stem_ + ".txt");
  checked(write(gate_.writer.number(), "\n", 1), "open a job's gate");
}

Json ExaminedJob::await_answer() const {
  for (Duration waited{}; !std::filesystem::exists(stem_ + ".json") && !child_.ending() && waited < longest_silence;
       waited += file_poll)
    std::this_thread::sleep_for(file_poll);
  return parse_json(read_input(stem_ + ".json", {std::uint64_t{1} << 30}), stem_ + ".json");
}

ExaminedJob::Progress ExaminedJob::await_progress(Progress least) const {
  const auto is_short = [&](const Progress& made) { return made.steps < least.steps || made.time < least.time; };
  if (!read_until([&] { return !progress_.empty() && !is_short(progress_.back()); }))
    throw std::runtime_error("a job has stopped; see " + stem_ + ".txt");
  return *std::ranges::partition_point(progress_, is_short);
}

double ExaminedJob::own_rate(Seconds from, Seconds to) const {
  const Progress first = await_progress({.time = from});
  const Progress last = await_progress({first.steps + 1, to});
  return (last.steps - first.steps) / (last.time - first.time).count();
}

void ExaminedJob::await_profile() const { await_line("profiled"); }

std::optional<Seconds> ExaminedJob::kernel_time() const {
  const auto words = await_line("kernel_us");
  return words.empty() ? std::nullopt : std::optional<Seconds>{Microseconds{std::stod(words.at(1))}};
}

void ExaminedJob::keep_on(const CpuSet& cpus) const {
  for (const auto& [process, threads] : threads_of({.processes = {child_.pid()}})) {
    if (process.name == "hostpace" || process.name.starts_with("hp-")) continue;
    for (const pid_t thread : threads) set_affinity(thread, cpus);
  }
}

Descriptor ExaminedJob::shared_file(const char* name) const {
  for (const auto& entry : std::filesystem::directory_iterator{fmt::format("/proc/{}/fd", child_.pid())}) {
    if (std::filesystem::read_symlink(entry).string().find(name) != std::string::npos)
      return Descriptor{checked(open(entry.path().c_str(), O_RDWR | O_CLOEXEC), "open hostpace's shared memory")};
  }
  throw std::runtime_error(fmt::format("hostpace has no {}", name));
}

SharedTally ExaminedJob::tally() const { return SharedTally{shared_file(preload::tally_name)}; }

void ExaminedJob::end() const { kill(-child_.pid(), SIGKILL); }

}  // namespace hostpace::bench
