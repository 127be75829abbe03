// Setting `try`'s figures, and the cost of being observed, against a running job's own clock.
#pragma once

#include "bench/examined_job.hpp"
#include "job/shared_record.hpp"
#include "results/result.hpp"
#include "system/host.hpp"

namespace hostpace::bench {

std::string signed_percent(double share);

/// Observes the job and leaves it alone, in many short turns. `record` is the one that the job was started with.
std::string cost_of_observing(const ExaminedJob& job, SharedRecord& record, Seconds length);

struct Holding {
  /// Cells are held in turn for this long, or until each one's mean is sure enough. Zero for not at all.
  Seconds limit{};
  int loaders = 0;
  /// hostpace's steps in one of the job's.
  int steps_in_one = 1;
};

struct SweepScore {
  std::string report;
  std::vector<double> errors;  ///< Of the ratio of each pair of cells, against the held ones.
};

/// A line on the errors of some pairs of cells.
std::string ratio_errors(const std::string& reference, const std::vector<double>& pairs);

/// Each cell's rate beside two readings of the job's clock. The first is over the trials' own windows, and so checks
/// the counting of steps. For the second the benchmark gives the job the cell's conditions itself, many times, and so
/// it checks that the trials were settled and enough. It cannot give a link.
SweepScore score_sweep(const Host& host, const ExaminedJob& job, const Result& result, Holding holding);

}  // namespace hostpace::bench
