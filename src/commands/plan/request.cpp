#include "commands/plan/request.hpp"

#include <map>

#include "commands/plan/check.hpp"
#include "commands/plan/plan.hpp"
#include "commands/plan/sizing.hpp"
#include "findings/findings.hpp"
#include "output/result_views.hpp"
#include "output/topology_views.hpp"

namespace hostpace {
namespace {

/// Files in two folders may have one name, and their cells must not be taken for those of one.
template <class Named>
void name_apart(std::vector<Named>& all) {
  std::map<std::string, int> seen;
  for (Named& one : all) {
    if (const int count = ++seen[one.name]; count > 1) one.name += fmt::format(" ({})", count);
  }
}

/// Each build's answer to one question then stands next to the others'.
void group_by_kind(std::vector<Finding>& findings) {
  std::map<std::string, std::size_t> places;
  for (const Finding& finding : findings) places.emplace(finding.kind, places.size());
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) { return places.at(finding.kind); });
}

double least_busy(const CellGroup& cells) {
  double least = 1;
  for (const CellResult* cell : cells) {
    if (cell->has_figures()) least = std::min(least, (*cell)[Metric::gpu_busy].value);
  }
  return least;
}

/// What is said of each sweep by itself, with the verdict that `run` would give first.
std::vector<Finding> findings_by_sweep(const Plan& plan) {
  std::vector<Finding> findings;
  auto sweeps = by_sweep(plan.result.cells);
  // One box's verdict is about the job that it serves worst, and the first findings take the few places beside it.
  if (plan.builds.size() == 1 && plan.jobs.size() > 1) std::ranges::stable_sort(sweeps, {}, least_busy);
  for (const CellGroup& sweep : sweeps) append(findings, sizing_findings(Comparable{sweep}, plan));
  for (const Build& build : plan.builds) {
    auto order = build.box.topology ? slot_finding(*build.box.topology, build.box.routes) : std::nullopt;
    if (order && std::ranges::count(findings, order->text, &Finding::text) == 0) findings.push_back(std::move(*order));
  }
  if (plan.builds.size() > 1) group_by_kind(findings);
  append(findings, findings_of(plan.result));
  std::ranges::stable_partition(findings, [](const Finding& finding) { return finding.kind == "verdict"; });
  return findings;
}

/// A ranking has the verdict, and its tables hold most of what is said of each sweep.
std::vector<Finding> findings_of_plan(const Plan& plan, std::span<const Situation> situations,
                                      std::vector<Finding> by_sweep) {
  std::vector<Finding> findings = ranking_findings(plan, situations);
  const bool ranked = !findings.empty();
  for (Finding& finding : by_sweep) {
    if (ranked && finding.kind == "verdict") finding.kind = "wait-overall";
    if (ranked && finding.weight == Weight::usual) finding.weight = Weight::detail;
    // A box must not drop out of a comparison unexplained.
    if (plan.builds.size() > 1 && finding.kind == "refused") finding.weight = Weight::premise;
    findings.push_back(std::move(finding));
  }
  append(findings, reservations_of(plan));
  return findings;
}

std::vector<PlannedJob> jobs_of(const PlanRequest& request, const std::optional<Check>& check) {
  auto jobs = mapped(request.jobs, [](const PlanRequest::Job& job) {
    return PlannedJob{job.name, [&job](const Box& box) { return cells_on(job.experiment, box); }};
  });
  if (jobs.empty()) jobs.push_back({"", [&check](const Box&) { return check->cells; }});
  return jobs;
}

}  // namespace

PlanAnswer answer(PlanRequest request) {
  name_apart(request.parts.machines);
  name_apart(request.jobs);
  std::vector<Build> builds = builds_of(request.parts, request.catalogue);
  const bool only_checks = request.jobs.empty() && builds.size() == 1;
  std::optional<Check> check;
  if (request.calibration) {
    // Only when its own cells are asked for is the machine named taken to be the one that ran them.
    check = at_place("--calibration",
                     [&] { return check_model(*request.calibration, only_checks ? builds.front().box : Box{}); });
  }

  Plan made = plan(jobs_of(request, check), std::move(builds), request.catalogue, check ? check->fitted : HostCosts{});
  const bool compares = made.builds.size() > 1 || made.jobs.size() > 1;
  const auto situations = compares ? situations_of(made) : std::vector<Situation>{};
  std::vector<Finding> findings = only_checks ? std::vector<Finding>{} : findings_by_sweep(made);
  // Only now, as what is unknown about a part is the same for every wait, and hides no difference between them.
  for (CellResult& cell : made.result.cells) widen_for_parts(cell, *made.origin_of(cell).box, made.costs);
  if (!only_checks) findings = findings_of_plan(made, situations, std::move(findings));
  if (auto empty = request.jobs.empty() || request.gpus_are_given ? std::nullopt : empty_slots_finding(made))
    findings.insert(findings.begin() + 1, std::move(*empty));

  PlanAnswer answer{.overview = compares ? ranking_of(made, situations) : Ranking{},
                    .overview_suffices = compares || only_checks};
  for (const CellGroup& sweep : by_sweep(made.result.cells)) {
    if (Section sizes = answer.overview_suffices ? Section{} : sizing_table(sweep, made); !sizes.table.rows.empty())
      answer.overview.tables.push_back(std::move(sizes));
  }
  if (check) {
    findings.push_back(std::move(check->summary));
    answer.overview.tables.push_back({.heading = "Predicted against measured", .table = std::move(check->table)});
  }
  if (auto misfit = wrong_socket_finding(made)) findings.insert(findings.begin() + 1, std::move(*misfit));
  answer.result = std::move(made.result);
  answer.result.findings = std::move(findings);
  if (request.jobs.size() == 1) answer.result.about = request.jobs.front().experiment.about;
  std::ranges::transform(request.parts.machines, std::back_inserter(answer.result.machine.topologies), topology_record);
  return answer;
}

Document plan_document(const PlanAnswer& answer) {
  Document document = result_document(answer.result);
  for (Section& section : document.sections) section.detail = section.detail || answer.overview_suffices;
  document.sections.insert(document.sections.begin(), answer.overview.tables.begin(), answer.overview.tables.end());
  document.charts.insert(document.charts.end(), answer.overview.charts.begin(), answer.overview.charts.end());
  return document;
}

}  // namespace hostpace
