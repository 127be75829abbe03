// A sweep's answer in words: which wait to use, and what limits the GPUs.
#include <fmt/ranges.h>

#include <algorithm>

#include "findings/cause.hpp"
#include "findings/findings.hpp"
#include "findings/fixes.hpp"
#include "findings/wait_choice.hpp"

namespace hostpace {
namespace {

constexpr double least_latency_difference = 0.2;

std::string wait_title(WaitMode wait) {
  return wait == WaitMode::automatic ? "CUDA's default wait" : "the " + name_of(wait) + " wait";
}

std::string no_difference(std::span<const Candidate> candidates, Source source) {
  const double noise = noise_of(candidates);
  if (source == Source::predicted)
    return fmt::format("There is no difference between the waits, within the model's error of ±{}.", percent(noise));
  return fmt::format("There is no difference between the waits, in noise of up to ±{}.{}", percent(noise),
                     noise > much_noise ? " More --repeats might show one." : "");
}

std::string thrifty_remark(std::span<const Candidate> candidates, const Candidate& best) {
  const auto found = thrifty_alternative(candidates, best);
  if (!found) return "";
  const Candidate& other = candidates[*found];
  return fmt::format(" To free {} CPUs for {}, use {}.", rounded(best.cpu.value - other.cpu.value),
                     change_in(other.speed.value / best.speed.value, "throughput"), name_of(other.wait));
}

/// What another wait loses beside the best one.
std::string loss_of(const CellResult& other, const CellResult& best) {
  const auto above = [](const CellResult& a, const CellResult& b, Metric metric, double least) {
    return a.has(metric) && b.has(metric) && clearly_above(a[metric], b[metric], least);
  };
  const auto times = [&](Metric metric) { return other[metric].value / best[metric].value; };
  const auto pair = candidates_of({&other, &best});
  std::string text = name_of(other.config.wait);
  text += faster(pair[1], pair[0])      ? " loses " + percent(1 - times(Metric::steps_per_s))
          : noise_of(pair) > much_noise ? " is within noise in speed"
                                        : " is no different in speed";
  if (above(other, best, Metric::step_p99_us, least_latency_difference))
    text += ", p99 " + as_change(times(Metric::step_p99_us));
  if (hungrier(pair[0], pair[1]))
    text += fmt::format(", uses {} more CPUs", rounded(pair[0].cpu.value - pair[1].cpu.value));
  const Metric load = load_metric(best);
  if (above(best, other, load, least_load_difference)) text += ", costs the load " + percent(1 - times(load));
  return text;
}

Finding situation_finding(const CellGroup& cells, const std::string& situation) {
  const auto candidates = candidates_of(cells);
  const Choice choice = choose_wait(candidates);
  if (choice.equals.size() + 1 == cells.size())
    return Comparable::finding("no-difference", cells, situation, no_difference(candidates, source_of(cells)));
  std::vector<std::string> losses;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (index != choice.best && std::ranges::count(choice.equals, index) == 0)
      losses.push_back(loss_of(*cells[index], *cells[choice.best]));
  }
  const Candidate& best = candidates[choice.best];
  return Comparable::finding("best-wait", cells, situation,
                             fmt::format("use {}{}; {}.{}", name_of(best.wait), equals_remark(candidates, choice),
                                         fmt::join(losses, "; "), thrifty_remark(candidates, best)),
                             fix_for(best.wait));
}

/// The geometric mean of independent estimates.
Estimate averaged(const std::vector<Estimate>& estimates) {
  std::vector<double> values;
  double spread = 0;
  for (const Estimate& estimate : estimates) {
    values.push_back(std::max(estimate.value, std::numeric_limits<double>::min()));
    spread = std::hypot(spread, estimate.half_width() / values.back());
  }
  const double mean = geometric_mean(values);
  const double half_width = mean * spread / static_cast<double>(values.size());
  return {mean, mean - half_width, mean + half_width};
}

/// Each wait's average over situations that all have the same waits.
std::vector<Candidate> overall_candidates(std::span<const CellGroup> situations) {
  std::vector<Candidate> overall = candidates_of(situations.front());
  for (std::size_t index = 0; index < overall.size(); ++index) {
    std::vector<Estimate> speeds, cpus;
    for (const CellGroup& cells : situations) {
      speeds.push_back((*cells[index])[Metric::steps_per_s]);
      cpus.push_back((*cells[index])[Metric::cpu_cores]);
    }
    overall[index].speed = averaged(speeds);
    overall[index].cpu = averaged(cpus);
  }
  return overall;
}

std::string worst_case(std::span<const CellGroup> situations, std::size_t chosen) {
  double worst = 1;
  for (const CellGroup& cells : situations) {
    const auto candidates = candidates_of(cells);
    for (const Candidate& other : candidates) {
      if (faster(other, candidates[chosen]))
        worst = std::min(worst, candidates[chosen].speed.value / other.speed.value);
    }
  }
  return worst < 1 ? fmt::format(" At worst it is {} behind the fastest wait.", percent(1 - worst)) : "";
}

/// Over the situations in which the most waits ran.
Finding wait_verdict(std::vector<CellGroup> situations, Source source) {
  const CellGroup fullest = std::ranges::max(situations, {}, &CellGroup::size);
  const auto wait_of = [](const CellResult* cell) { return cell->config.wait; };
  std::erase_if(situations,
                [&](const CellGroup& cells) { return !std::ranges::equal(cells, fullest, {}, wait_of, wait_of); });
  const auto overall = overall_candidates(situations);
  const Choice choice = choose_wait(overall);
  const Candidate& best = overall[choice.best];
  const std::string worst = worst_case(situations, choice.best);
  const bool several = situations.size() > 1;
  const std::string scope = several ? fmt::format(", averaged over {} situations", situations.size()) : "";
  if (choice.equals.size() + 1 == overall.size()) {
    return {"verdict", worst.empty() ? no_difference(overall, source)
                                     : "No wait is better on average; which is best depends on the situation."};
  }
  // CUDA's default, or failing that the wait most like it.
  const Candidate& usual = overall.front();
  std::string text = (best.wait == WaitMode::automatic ? "Keep " : "Use ") + wait_title(best.wait);
  if (&usual == &best) {
    text += fmt::format(": no other is clearly faster{}.", scope);
  } else {
    const bool other_cpu = hungrier(usual, best) || hungrier(best, usual);
    text += fmt::format(". Beside {} it gives {} on {}{}.", wait_title(usual.wait),
                        faster(best, usual) ? change_in(best.speed.value / usual.speed.value, "throughput")
                                            : "about the same throughput",
                        other_cpu ? change_in(best.cpu.value / usual.cpu.value, "CPU time") : "about the same CPU time",
                        scope);
    if (faster(best, usual) && !counts_as_faster(best.speed, usual.speed, /*is_predicted=*/false))
      text += " That gain is within the model's error.";
  }
  return {"verdict", text + worst + (several ? "" : thrifty_remark(overall, best)), fix_for(best.wait)};
}

}  // namespace

std::optional<Finding> verdict_of(std::span<const Comparable> sweeps, std::optional<double> quota) {
  CellGroup all;
  std::vector<CellGroup> situations;
  for (const Comparable& sweep : sweeps) {
    append(all, sweep.cells);
    append(situations, wait_situations(sweep));
  }
  if (all.empty()) return std::nullopt;

  // The cause is that of the program as it stands, where it does worst.
  const CellResult& worst = *std::ranges::min(
      all, {}, [](const CellResult* cell) { return std::pair{cell->config.wait, (*cell)[Metric::gpu_busy].value}; });
  const auto own_sweep = std::ranges::find_if(
      sweeps, [&](const Comparable& sweep) { return std::ranges::count(sweep.cells, &worst) > 0; });
  std::vector where{sweeps.size() > 1 ? worst.sweep : "", own_sweep->situation(worst, {&axis_named("wait")})};
  std::erase(where, "");

  Finding verdict = situations.empty() ? Finding{"verdict"} : wait_verdict(std::move(situations), source_of(all));
  verdict.source = source_of(all);
  verdict.cause = cause_of(worst, quota);
  verdict.text = trimmed(fmt::format("{} With {}, the {} busy {} of the time{}, and {}.", verdict.text,
                                     wait_title(worst.config.wait), worst.config.gpus == 1 ? "GPU is" : "GPUs are",
                                     percent(std::min(worst[Metric::gpu_busy].value, 1.0)),
                                     where.empty() ? "" : fmt::format(" at worst ({})", fmt::join(where, ": ")),
                                     has_loss(losses_of(worst, quota)) ? "the limit is " + cause_text(*verdict.cause)
                                                                       : "nothing on the host is a limit"));
  return verdict;
}

std::vector<Finding> situation_findings(const Comparable& sweep) {
  std::vector<Finding> findings;
  for (const CellGroup& cells : wait_situations(sweep)) {
    findings.push_back(situation_finding(cells, sweep.situation(*cells.front(), {&axis_named("wait")})));
    findings.back().weight = Weight::detail;
  }
  return findings;
}

}  // namespace hostpace
