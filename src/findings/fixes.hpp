// The lines that findings give to paste. None of them leaves a job with less CPU than it has.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "job/language.hpp"
#include "results/result.hpp"
#include "system/allotment.hpp"

namespace hostpace {

struct Fix {
  /// What to know before pasting, in whole sentences. It may be empty.
  std::string note;
  /// In one language, so that the whole block works. Shell lines have no comments, which zsh would take for arguments.
  /// Words in capitals are the user's to fill in. Empty where no line would be safe.
  std::string lines;
};

/// Adds the note to the finding's text, and makes the lines its fix.
Finding with_fix(Finding finding, const Fix& fix);

/// Stands for the job's command line, which only a terminal fills in.
inline const std::string any_command = "COMMAND";

/// Runs a program with this wait. Empty for a wait that `wrap` cannot give.
std::string fix_for(WaitMode wait);
/// If a finding's fix is such a line, adds a detail with the CUDA C++ that does the same.
void add_source_fix(std::vector<Finding>& findings);

/// Raises a CPU limit to `cores`, or to the next whole core if it is that high already.
Fix quota_fix(const Allotment& allotment, int cores);
/// Gives a job at least this many CPUs. Those `near` its GPUs are added first.
Fix cores_fix(const Allotment& allotment, int cores, const CpuSet& near = {});
/// Starts a job on the CPUs near its GPU.
Fix locality_fix(const Allotment& allotment, const CpuSet& near);
/// Moves a running process there.
Fix move_fix(const Allotment& allotment, const CpuSet& near, pid_t process);

struct Neighbour {
  pid_t pid;
  /// From share_scheduling_group.
  bool same_group;
};
/// Keeps other programs from taking the `cores` that a job needs. The `neighbours` may be unknown.
Fix neighbours_fix(const Allotment& allotment, int cores, std::span<const Neighbour> neighbours = {});
/// For load that the user starts beside the job.
Fix nice_fix();

Fix thread_pool_fix(int threads);

/// For PyTorch's loaders.
Fix loaders_fix(int loaders);
// Each is empty for a language that has no such line.
Fix pinned_memory_fix(Language language);
Fix overlap_copies_fix(Language language);
Fix graph_fix(Language language);
Fix overlap_host_work_fix(Language language);
Fix batch_launches_fix(Language language);

}  // namespace hostpace
