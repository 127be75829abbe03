// The work that two cards are compared on.
#pragma once

#include <functional>

#include "model/card_costs.hpp"

namespace hostpace::cards {

struct Workload {
  std::string name;
  std::function<Cost(const Spec&)> cost;
  /// 95% of speed-ups are expected within this factor of the prediction.
  double error = 1;
  /// What it needs of a card's memory.
  Bytes footprint;
  /// Its cost is the seconds that one kernel takes.
  bool is_kernel = false;
  /// The figure of a probe that measures this very work; empty if none does.
  std::string figure;
  /// The compute capabilities of the cards that it was fitted on, if it was.
  std::optional<probe::Range> fitted_on;
  /// The precision that was asked for, where a card may lack it.
  std::optional<Resource> precision;
  std::optional<LanguageModel> model;
};

/// What a user may choose about a named workload.
struct WorkloadOptions {
  /// The multiply-adds for each element of stream-fp64.
  std::optional<int> arithmetic;
  /// Of a language model, as typed.
  std::optional<std::string> model_size, precision;
};

std::vector<std::string> workload_names();
/// Throws an InputError, also for an option that the workload does not take.
Workload workload_named(std::string_view name, const WorkloadOptions& options = {});
/// Throws an InputError if it asks for nothing.
Workload own_workload(const Demand& demand);

/// Whether nothing is known to set the two apart.
bool is_same_card(const Spec& a, const Spec& b);

/// The time on `from` over the time on `to`, with the workload's 95% interval.
Estimate card_speedup(const Spec& from, const Spec& to, const Workload& work);

/// The time of a kernel of this work on `to`, over `kernel`, its time on `from`. Starting and draining a kernel
/// follows the clock alone, so a tiny one gains little from a bigger card, and loses little on a smaller.
Estimate kernel_stretch(Duration kernel, const Spec& from, const Spec& to, const Workload& work);

}  // namespace hostpace::cards
