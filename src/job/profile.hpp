// All that is known of a job as it runs when it is left alone.
#pragma once

#include "experiment/link.hpp"
#include "job/idle_causes.hpp"
#include "job/language.hpp"
#include "job/observer.hpp"
#include "system/allotment.hpp"
#include "system/host.hpp"

namespace hostpace {

struct JobCard {
  std::string name;  ///< Empty without NVML.
  CpuSet near;
  std::optional<Link> link;
  /// Processes that ran kernels on it and are no rank of the job.
  int other_processes = 0;
};

/// What can be read of a process's surroundings while it runs.
struct JobSurroundings {
  Allotment allotment;
  /// For each of the observation's neighbours, whether nice values count between it and the job.
  std::map<pid_t, bool> shares_group;
  std::map<std::string, JobCard> cards;
  Language language = Language::cuda;
  bool uses_pytorch = false;
  bool uses_openmp = false;
};
/// `users` has the number of the job's processes on each card, by bus id.
JobSurroundings surroundings_of(const Host& host, const Observation& seen, pid_t rank,
                                const std::map<std::string, int>& users);

struct JobProfile {
  JobWindow usual;
  JobSurroundings around;
  bool was_steady = false;
  /// It ended too soon to be seen from outside, so nothing is known of its CPU time.
  bool was_brief = false;
  /// It keeps to fewer CPUs than it was started on.
  bool binds_itself = false;
  int windows_set_aside = 0;
  std::string why_no_trace;
  /// Empty unless timing with events was tried, and failed.
  std::string why_no_events;
  JobTime time;
};

/// Waits until the job is steady, and then looks at it for this long. Unset if it ends without a call of CUDA's.
std::optional<JobProfile> survey_job(
    const Host& host, JobObserver& observer, Duration length, const std::function<void()>& once_steady = [] {});
/// Traces the kernels if it may, and adds where the rest of the GPUs' time goes.
void complete_profile(JobProfile& profile, JobObserver& observer, bool may_trace = false);

/// The number of steps after which the loaders, which hand their batches over in turn, have all come round.
int loader_cycle(const JobWindow& window);

/// Whether what seem to be its loaders may be a pool that cannot be timed, as OpenBLAS's or that of clang's OpenMP.
bool may_have_pool(const JobProfile& profile);
bool has_spinning_pool(const JobProfile& profile);
/// A sentence without its full stop, or nothing if the job's pools hardly spin.
std::string spinning_remark(const JobProfile& profile);

/// The least exact over the ranks and cards.
BusyMethod busy_method(const JobWindow& window);
/// Shared-card where several ranks use one card.
Source source_of(const JobWindow& window);

}  // namespace hostpace
