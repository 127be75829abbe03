// Giving a job a cell's cores, load, quota, wait and link.
#pragma once

#include "job/confinement.hpp"
#include "job/job_run.hpp"
#include "job/window.hpp"
#include "runner/load_command.hpp"
#include "runner/load_threads.hpp"
#include "runner/meters.hpp"
#include "system/quota.hpp"

namespace hostpace {

/// Where a job runs when it is left alone.
struct JobPlace {
  struct Rank {
    pid_t id = 0;
    std::set<pid_t> launching;
    CpuSet near;  ///< Its GPU's CPUs; empty if unknown.
  };
  std::vector<Rank> ranks;
  CpuSet cpus;
};
JobPlace place_of(const Host& host, const JobWindow& usual);

/// Why the cell cannot be given here. Throws an InputError if it asks for more CPUs than there are.
std::optional<std::string> job_refusal(const Host& host, const JobPlace& place, const Config& config);

/// Whether it is a thread of the driver's that holds copies back. A real link would not queue for a core, as it does.
bool serves_link_imitation(const SharedRecord& record, pid_t rank, pid_t thread);

/// Everything is as it was once this is destroyed.
class Conditions : boost::noncopyable {
 public:
  /// Starts the load.
  Conditions(JobStage& stage, JobPlace place, const Config& config, std::uint64_t seed);
  ~Conditions();

  [[nodiscard]] const CpuSet& cpus() const { return placement_.cell; }
  /// The quota, the wait and the link. `situation` is as for `SharedTally::switch_to`.
  void impose_on(JobRun& run, unsigned situation = 0);
  /// The CPUs. It may be done again, as when the job has moved itself.
  void confine(Confinement& confinement) const;

  [[nodiscard]] CpuReading read_load();
  [[nodiscard]] ReadBack read_back() const;

 private:
  [[nodiscard]] bool imitates_link(const JobPlace::Rank& rank, pid_t thread) const;

  JobStage& stage_;
  JobPlace place_;
  Config config_;
  Placement placement_;
  SharedRecord* record_ = nullptr;
  std::optional<Quota> quota_;
  std::optional<LoadThreads> load_threads_;
  std::optional<LoadCommand> load_command_;
};

/// Keeps the calling thread, and so what it starts, on these CPUs while it lives.
class ThreadPin : boost::noncopyable {
 public:
  explicit ThreadPin(const CpuSet& cpus) : found_(affinity_of(0)) { set_affinity(0, cpus); }
  ~ThreadPin() { set_affinity(0, found_); }

 private:
  CpuSet found_;
};

}  // namespace hostpace
