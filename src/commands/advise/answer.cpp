// A measured survey in, one screen of advice out.
#include <fmt/format.h>

#include <algorithm>

#include "commands/advise/evidence.hpp"
#include "findings/findings.hpp"
#include "findings/fixes.hpp"

namespace hostpace {
namespace {

Finding verdict_on(const CellResult& usual, const std::vector<Advice>& ranked) {
  const auto worst = std::ranges::find_if(ranked, [](const Advice& advice) { return !advice.limit.empty(); });
  const bool one = usual.config.gpus == 1;
  const std::string gpus =
      fmt::format("{}{}", usual.source == Source::emulated ? "emulated " : "", one ? "GPU" : "GPUs");
  const std::string cause = worst == ranked.end() ? fmt::format("Nothing on the host limits the {}", gpus)
                                                  : fmt::format("What limits the {} is {}", gpus, worst->limit);
  return finding_on(usual, "verdict",
                    fmt::format("{}: with CUDA's default wait, {} busy {}% of the time.", cause,
                                one ? "it is" : "they are", rounded(usual[Metric::gpu_busy].value * 100)));
}

std::vector<Finding> findings_from(const Evidence& evidence) {
  std::vector<Advice> ranked;
  if (auto wait = wait_advice(evidence)) ranked.push_back(std::move(*wait));
  for (const auto more : {limit_advice, placement_advice, link_advice}) append(ranked, more(evidence));
  std::ranges::stable_sort(ranked, std::greater{}, &Advice::effect);

  std::vector<Finding> findings{verdict_on(evidence.usual, ranked)};
  append(findings, mapped(ranked, &Advice::finding));
  findings.front().cause = cause_of(evidence.usual, evidence.seen.quota);
  if (auto neighbour = neighbour_finding(evidence)) findings.push_back(std::move(*neighbour));
  findings.push_back(break_even_finding(evidence));
  findings.push_back(cores_finding(evidence));
  return findings;
}

}  // namespace

std::vector<Finding> advice_on(const Result& result, const Surroundings& seen) {
  const CellResult& usual = result.cells.front();
  auto findings = usual.has_figures() ? findings_from({result, seen, usual}) : std::vector<Finding>{};
  add_source_fix(findings);
  // Here, outside load and a quota are what is measured, and not disturbances of it.
  std::ranges::copy_if(caveats_of(result), std::back_inserter(findings), [](const Finding& caveat) {
    return caveat.kind != "outside-cpu" && caveat.kind != "throttled";
  });
  return findings;
}

}  // namespace hostpace
