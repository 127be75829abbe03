#include "findings/wait_choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "findings/findings.hpp"

namespace hostpace {
namespace {

constexpr double least_cpus_saved = 0.05;
// No speed is given up for less.
constexpr double least_cpus_for_speed = 0.2;

bool ranks_above(const Candidate& a, const Candidate& b) {
  return std::pair{a.speed.value, b.wait} > std::pair{b.speed.value, a.wait};
}

}  // namespace

CellGroup contenders(CellGroup cells) {
  std::erase_if(cells, [](const CellResult* cell) {
    return !cell->has_figures() || !(*cell)[Metric::steps_per_s].has_interval() || never_slept(*cell);
  });
  return cells;
}

std::vector<CellGroup> wait_situations(const Comparable& sweep) {
  auto situations = sweep.groups({&axis_named("wait")});
  for (CellGroup& cells : situations) {
    cells = contenders(std::move(cells));
    std::ranges::stable_sort(cells, {}, [](const CellResult* cell) { return cell->config.wait; });
  }
  std::erase_if(situations, [](const CellGroup& cells) { return cells.size() < 2; });
  return situations;
}

bool faster(const Candidate& a, const Candidate& b) { return counts_as_faster(a.speed, b.speed, a.is_predicted); }

std::vector<Candidate> candidates_of(const CellGroup& cells) {
  return mapped(cells, [](const CellResult* cell) {
    return Candidate{cell->config.wait, (*cell)[Metric::steps_per_s], (*cell)[Metric::cpu_cores],
                     cell->source == Source::predicted};
  });
}

double noise_of(std::span<const Candidate> candidates) {
  double noise = 0;
  for (const Candidate& each : candidates) noise = std::max(noise, each.speed.half_width() / each.speed.value);
  return noise;
}

std::string equals_remark(std::span<const Candidate> candidates, const Choice& choice) {
  if (choice.equals.empty()) return "";
  std::vector<Candidate> alike{candidates[choice.best]};
  std::vector<std::string> names;
  for (const std::size_t index : choice.equals) {
    alike.push_back(candidates[index]);
    names.push_back(name_of(candidates[index].wait));
  }
  return fmt::format(" ({} from {})", noise_of(alike) > much_noise ? "too noisy to tell" : "no difference",
                     fmt::join(names, ", "));
}

bool hungrier(const Candidate& a, const Candidate& b) {
  // Yield takes less only of a CPU that something else is ready to take, and never lets one idle.
  return b.wait != WaitMode::yield &&
         (clearly_above(a.cpu, b.cpu, least_cpu_difference) || (a.is_predicted && a.cpu.value > 2 * b.cpu.value)) &&
         a.cpu.value - b.cpu.value >= least_cpus_saved;
}

std::optional<std::size_t> thrifty_alternative(std::span<const Candidate> candidates, const Candidate& best) {
  const Candidate* found = nullptr;
  for (const Candidate& other : candidates) {
    const bool halves_cpu =
        hungrier(best, other) && other.cpu.value < std::min(best.cpu.value / 2, best.cpu.value - least_cpus_for_speed);
    if (halves_cpu && (found == nullptr || ranks_above(other, *found))) found = &other;
  }
  if (found == nullptr || found->speed.value < best.speed.value / 2) return std::nullopt;
  return found - candidates.data();
}

Choice choose_wait(std::span<const Candidate> candidates) {
  const Candidate& fastest = *std::ranges::min_element(candidates, ranks_above);
  auto as_fast = filtered(candidates, [&](const Candidate& other) {
    return !faster(fastest, other) && other.speed.value >= fastest.speed.value * (1 - most_loss_for_thrift);
  });
  std::ranges::sort(as_fast, ranks_above);
  Candidate best = *std::ranges::find_if(as_fast, [&](const Candidate& one) {
    return std::ranges::none_of(as_fast, [&](const Candidate& other) { return hungrier(one, other); });
  });
  const auto alike = [&](const Candidate& other) {
    return !faster(best, other) && !faster(other, best) && !hungrier(other, best) && !hungrier(best, other);
  };
  const auto usual = std::ranges::find(candidates, WaitMode::automatic, &Candidate::wait);
  if (usual != candidates.end() && alike(*usual) && !faster(fastest, *usual)) best = *usual;

  Choice choice{
      static_cast<std::size_t>(std::ranges::find(candidates, best.wait, &Candidate::wait) - candidates.begin())};
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (index != choice.best && alike(candidates[index])) choice.equals.push_back(index);
  }
  return choice;
}

}  // namespace hostpace
