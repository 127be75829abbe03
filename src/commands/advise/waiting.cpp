// Which wait to use: now, beside a neighbour, at other kernel lengths and with more GPUs.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commands/advise/evidence.hpp"
#include "experiment/file.hpp"
#include "findings/findings.hpp"
#include "findings/fixes.hpp"
#include "findings/thresholds.hpp"
#include "findings/wait_choice.hpp"
#include "input/files.hpp"
#include "model/what_if.hpp"

namespace hostpace {
namespace {

constexpr double speed_to_keep = 0.95;
constexpr double least_core_for_spin = 0.95;

LossCurve blocking_losses(const CellGroup& cells) {
  LossCurve curve;
  for (const CellResult* blocking : cells) {
    for (const CellResult* spin : cells) {
      if (spin->config.wait == WaitMode::spin && blocking->config.wait == WaitMode::blocking &&
          spin->config.kernel == blocking->config.kernel)
        curve[Seconds{spin->config.kernel}.count()] = loss_beside(*spin, *blocking);
    }
  }
  return curve;
}

}  // namespace

std::optional<Advice> wait_advice(const Evidence& evidence) {
  const CellGroup cells = contenders(evidence.sweep(survey::step));
  const CellResult& usual = evidence.usual;
  if (cells.size() < 2 || cells.front() != &usual) return std::nullopt;
  const auto candidates = candidates_of(cells);
  const Choice choice = choose_wait(candidates);
  const auto frees = [&](std::size_t index) { return hungrier(candidates[0], candidates[index]); };
  const auto outcome = [&](std::size_t index) {
    const double freed = candidates[0].cpu.value - candidates[index].cpu.value;
    return fmt::format(
        "gives {}, and frees {}", speed_change(usual, *cells[index]),
        frees(index) ? fmt::format("{} of {} CPUs", rounded(freed), rounded(candidates[0].cpu.value)) : "no CPU");
  };

  if (const CellResult& best = *cells[choice.best]; clearly_faster(best, usual) || frees(choice.best)) {
    const std::string text = fmt::format("Use the {} wait{}. Beside CUDA's default, it {}.", name_of(best.config.wait),
                                         equals_remark(candidates, choice), outcome(choice.best));
    return Advice{finding_on(best, "best-wait", text, fix_for(best.config.wait)),
                  clearly_faster(best, usual) ? best[Metric::gpu_busy].value - usual[Metric::gpu_busy].value : 0};
  }
  if (const double noise = noise_of(std::span{candidates}.first(2)); noise > much_noise) {
    return Advice{finding_on(usual, "too-noisy",
                             fmt::format("No wait is clearly better than CUDA's default, in noise of ±{}. Longer "
                                         "trials may tell; add your step, if you gave one.",
                                         percent(noise)),
                             "hostpace --time 1s --time-limit 2min")};
  }
  if (const auto thrifty = thrifty_alternative(candidates, candidates[0])) {
    const WaitMode wait = candidates[*thrifty].wait;
    const std::string text =
        fmt::format("Keep CUDA's default wait, unless you need its CPU: {} {}.", name_of(wait), outcome(*thrifty));
    return Advice{finding_on(usual, "best-wait", text, fix_for(wait))};
  }
  return Advice{finding_on(usual, "no-difference",
                           fmt::format("Keep CUDA's default wait: of {}, none is clearly faster or frees CPU.",
                                       joined(mapped(std::span{candidates}.subspan(1),
                                                     [](const Candidate& other) { return name_of(other.wait); }))))};
}

std::optional<Finding> neighbour_finding(const Evidence& evidence) {
  const CellGroup cells = contenders(evidence.sweep(survey::neighbours));
  if (cells.empty() || cells.front()->config.wait != WaitMode::automatic ||
      cells.front()->config.load_priority != LoadPriority::normal || disturbed(*cells.front()))
    return std::nullopt;
  const CellResult& plain = *cells.front();
  std::vector<std::string> cures;
  Fix fix;
  for (const CellResult* cell : cells) {
    if (!clearly_faster(*cell, plain)) continue;
    const bool niced = cell->config.load_priority == LoadPriority::nice;
    cures.push_back(fmt::format("{} with {}", percent((*cell)[Metric::gpu_busy].value),
                                niced ? "that thread at nice 19" : name_of(cell->config.wait)));
    fix = niced ? nice_fix() : Fix{.lines = fix_for(cell->config.wait)};
  }
  return with_fix(finding_on(plain, "neighbour",
                             fmt::format("If a busy thread shares its core, a GPU is {} busy{}{}.",
                                         percent(plain[Metric::gpu_busy].value),
                                         cures.empty() ? ", and neither another wait nor nice clearly helps" : "; ",
                                         fmt::join(cures, ", "))),
                  fix);
}

Finding break_even_finding(const Evidence& evidence) {
  const auto finding = [](Source source, const std::string& costs) {
    return Finding{"break-even", fmt::format("Break-even by kernel length: beside spin, blocking costs {}.", costs), "",
                   source};
  };
  const CellGroup measured = contenders(evidence.sweep(survey::lengths));
  // Spin that had to share its core makes blocking look cheap.
  const bool spun_freely = std::ranges::none_of(measured, [](const CellResult* cell) {
    return cell->config.wait == WaitMode::spin && (*cell)[Metric::cpu_cores].value < least_core_for_spin;
  });
  if (const auto costs = kernel_thresholds(blocking_losses(measured)); costs && spun_freely)
    return finding(measured.front()->source, *costs);

  LossCurve predicted;
  for (const Config& config : length_configs()) {
    if (config.wait != WaitMode::blocking) continue;
    Config spin = config;
    spin.wait = WaitMode::spin;
    predicted[Seconds{config.kernel}.count()] = {1 - predict(config).steps_per_s / predict(spin).steps_per_s};
  }
  return finding(Source::predicted, *kernel_thresholds(predicted));
}

Finding cores_finding(const Evidence& evidence) {
  const std::set counts{1, 4, 8, evidence.usual.config.gpus};
  const auto cores_for = [&](Config config) {
    config.load = 0;
    config.load_command.clear();
    config.pin = Pin::none;
    return mapped(counts, [&](int gpus) {
      config.gpus = gpus;
      return fewest_cores({config}, speed_to_keep);
    });
  };
  Config step = evidence.usual.config;
  step.wait = WaitMode::automatic;
  const auto by_default = cores_for(step);
  step.wait = WaitMode::adaptive;
  const auto by_adaptive = cores_for(step);
  std::string text = fmt::format(
      "For {} of full speed, one GPU that runs this stand-in needs {} with CUDA's default wait, or {} with adaptive.",
      percent(speed_to_keep), counted(by_default.front(), "core"), by_adaptive.front());
  for (std::size_t index = 1; index < counts.size(); ++index) {
    text += fmt::format(" {} GPUs need {}, or {}.", *std::next(counts.begin(), static_cast<std::ptrdiff_t>(index)),
                        by_default[index], by_adaptive[index]);
  }

  const auto for_one = mapped(shipped_jobs(), [&](const std::string& name) {
    const Experiment job = load_experiment(shipped_folder("experiments") / (name + ".toml"));
    return cores_for(expand(job, {}).front().config).front();
  });
  if (!for_one.empty()) {
    const auto [least, most] = std::ranges::minmax(for_one);
    text += fmt::format(" The real jobs that hostpace ships need from {} to {} for each GPU.", least, most);
  }
  return {"cores", text + " Only your own job can say what it needs:", "hostpace -- COMMAND", Source::predicted};
}

}  // namespace hostpace
