// A job of bench/jobs under one of hostpace's commands. It starts up at once, and then waits at a gate for its turn.
#pragma once

#include <filesystem>
#include <fstream>

#include "job/shared_tally.hpp"
#include "results/json.hpp"
#include "system/child.hpp"
#include "system/cpu_set.hpp"

namespace hostpace::bench {

class ExaminedJob {
 public:
  /// `before` are the words ahead of the job's own, if any. What they all print goes to `stem`.txt.
  ExaminedJob(const std::filesystem::path& stem, const std::vector<std::string>& before, Launch job);

  [[nodiscard]] pid_t pid() const { return child_.pid(); }
  [[nodiscard]] bool has_ended() const { return child_.ending().has_value(); }
  /// Waits until it stands at the gate, or has ended.
  void await_start() const;
  void open_gate() const;
  /// Waits for the file that the command writes, which is `stem`.json.
  [[nodiscard]] Json await_answer() const;

  struct Progress {
    double steps = 0;
    Seconds time{};
  };
  /// The first line that the job printed once it had come this far. It waits for it.
  [[nodiscard]] Progress await_progress(Progress least) const;
  /// By the job's own clock, between the first lines that it printed after these times. It waits for them.
  [[nodiscard]] double own_rate(Seconds from, Seconds to) const;
  /// Waits until the job has profiled itself, as it does when signalled, and so has left the GPU.
  void await_profile() const;
  /// The profile's kernel time in a step. Unset if the job gave none.
  [[nodiscard]] std::optional<Seconds> kernel_time() const;

  /// Moves the job's every thread, and not hostpace's.
  void keep_on(const CpuSet& cpus) const;
  /// The one that hostpace shares with the job.
  [[nodiscard]] SharedTally tally() const;
  void end() const;

 private:
  /// Takes in what the job prints. False if it ends, or falls silent, before the test holds.
  template <class Test>
  bool read_until(Test holds) const;
  /// Its words. Empty if the job ends without such a line.
  std::vector<std::string> await_line(const std::string& first_word) const;
  [[nodiscard]] Descriptor shared_file(const char* name) const;

  std::string stem_;
  Pipe gate_;
  Descriptor output_;
  Child child_;
  mutable std::ifstream file_;
  mutable std::string line_;  ///< As much of the last as has been printed.
  mutable std::vector<Progress> progress_;
  mutable std::map<std::string, std::vector<std::string>> lines_;  ///< The others, by their first word.
};

}  // namespace hostpace::bench
