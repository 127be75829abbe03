// All that `hostpace plan` is asked, and all that it answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/plan/build.hpp"
#include "commands/plan/ranking.hpp"

namespace hostpace {

struct PlanRequest {
  struct Job {
    std::string name;
    Experiment experiment;
  };
  /// None to predict the calibration's own cells, which must then be given.
  std::vector<Job> jobs;
  /// By a flag, in place of the count in the jobs' files.
  bool gpus_are_given = false;
  PartsAsked parts;
  cards::Catalogue catalogue;
  std::optional<Result> calibration;
};

struct PlanAnswer {
  Result result;
  /// Builds ranked, or predicted against measured. They come before the result's own tables.
  Ranking overview;
  /// Whether they stand in for those on a terminal.
  bool overview_suffices = false;
};

PlanAnswer answer(PlanRequest request);
Document plan_document(const PlanAnswer& answer);

}  // namespace hostpace
