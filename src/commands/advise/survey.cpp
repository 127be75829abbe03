#include "commands/advise/survey.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "input/error.hpp"
#include "runner/trial.hpp"

namespace hostpace {
namespace {

constexpr int rounds_wanted = 3;
constexpr int rounds_needed = 2;
// Long enough to run at the link's full rate, and short enough for a trial on gen1x1 to end in time.
constexpr Bytes link_copy{8 << 20};

struct Question {
  std::string_view sweep;
  std::vector<Config> configs;
};

template <class Value>
Config changed(Config config, Value Config::* axis, std::type_identity_t<Value> value) {
  config.*axis = std::move(value);
  return config;
}

/// One worker with a CPU to itself.
Config on_its_own(Config step) {
  step.gpus = step.cores = 1;
  step.pin = Pin::core;
  step.driver = DriverKind::threads;
  step.load = 0;
  step.load_command.clear();
  step.load_priority = LoadPriority::normal;
  step.quota = 0;
  return step;
}

std::vector<Config> remedy_configs(const Config& step) {
  std::vector<Config> configs;
  if (step.has_load() && step.load_priority == LoadPriority::normal)
    configs.push_back(changed(step, &Config::load_priority, LoadPriority::nice));
  if (step.has_copies() && step.host_memory == HostMemory::pageable)
    configs.push_back(changed(step, &Config::host_memory, HostMemory::pinned));
  if (step.depth > 1 && !step.graphs) configs.push_back(changed(step, &Config::graphs, true));
  return configs;
}

std::vector<Config> link_configs(const Config& step, const Surroundings& seen) {
  const int cards = std::min(static_cast<int>(seen.cards.size()), step.gpus);
  if (cards == 0) return {};
  // Several copies' worth of waiting must not be spent on turns at a core, so workers that share one sleep.
  return {{.gpus = cards,
           .cores = std::min(cards, seen.budget()),
           .wait = cards > seen.budget() ? WaitMode::blocking : WaitMode::spin,
           .kernel = 1us,
           .upload = link_copy}};
}

std::vector<Config> placement_configs(const Config& step, const Surroundings& seen) {
  if (seen.cards.empty() || step.pin == Pin::near || step.pin == Pin::core) return {};
  const CpuSet near = intersection(seen.cards.front().gpu.cpus, seen.allowed);
  if (near.empty() || near == seen.allowed) return {};
  return {changed(on_its_own(step), &Config::pin, Pin::near), changed(on_its_own(step), &Config::pin, Pin::far)};
}

std::vector<Config> neighbour_configs(const Config& step, const Surroundings& seen) {
  // The step itself then answers this, and a thread at nice 19 may take seconds to get the turn in which it ends.
  if (step.has_load() || seen.has_neighbours) return {};
  const Config beside = changed(on_its_own(step), &Config::load, 1);
  return {beside, changed(beside, &Config::wait, WaitMode::blocking),
          changed(beside, &Config::wait, WaitMode::adaptive),
          changed(beside, &Config::load_priority, LoadPriority::nice)};
}

/// The most important first.
std::vector<Question> questions_about(const Step& step, const Surroundings& seen) {
  std::vector<Question> questions{{survey::step, {step.config}}};
  for (const WaitMode wait : step.waits) {
    if (questions.back().configs.size() > 1 || questions.size() > 1) questions.push_back({survey::step});
    questions.back().configs.push_back(changed(step.config, &Config::wait, wait));
  }
  questions.insert(questions.end(), {{survey::link, link_configs(step.config, seen)},
                                     {survey::remedies, remedy_configs(step.config)},
                                     {survey::placement, placement_configs(step.config, seen)}});
  // With less than a core, these would measure the quota.
  if (seen.quota.value_or(1) >= 1) {
    questions.insert(questions.end(),
                     {{survey::lengths, length_configs()}, {survey::neighbours, neighbour_configs(step.config, seen)}});
  }
  return questions;
}

Seconds round_time(const Question& question, const Surroundings& seen, Duration window) {
  return sum_of(question.configs, [&](Config config) {
    // A trial that may be throttled lasts several of the quota's periods.
    if (seen.quota.value_or(config.cores) < config.cores) config.quota = *seen.quota;
    return expected_trial_time(config, window);
  });
}

}  // namespace

Experiment with_typical_step(Experiment experiment, int cpus) {
  const std::map<std::string, std::string> typical{{"kernel", "500us"},
                                                   {"jitter", "0.1"},
                                                   {"cores", std::to_string(cpus)},
                                                   {"pin", "none"},
                                                   {"wait", "adaptive,blocking,yield"}};
  for (Sweep& sweep : experiment.sweeps) {
    for (const auto& [name, list] : typical) sweep.values.emplace(name, axis_named(name).parse_list(list));
  }
  return experiment;
}

Step only_step(const std::vector<Cell>& cells) {
  Step step{without_wait(cells.front().config)};
  std::vector<Config> situations;
  for (const Cell& cell : cells) {
    situations.push_back(without_wait(cell.config));
    if (cell.config.wait != WaitMode::automatic && std::ranges::count(step.waits, cell.config.wait) == 0)
      step.waits.push_back(cell.config.wait);
  }
  const auto listed = mapped(varying_axes(situations), &Axis::name);
  if (!listed.empty()) {
    throw InputError("advise looks at one step, and this has several values of {}; give one, or use `hostpace run`",
                     fmt::join(listed, ", "));
  }
  return step;
}

std::vector<Config> length_configs() {
  std::vector<Config> configs;
  for (const Duration kernel : {50us, 500us, 4000us, 30'000us}) {
    for (const WaitMode wait : {WaitMode::spin, WaitMode::blocking})
      configs.push_back({.wait = wait, .kernel = kernel});
  }
  return configs;
}

std::vector<CellResult> survey_cells(const Step& step, const Surroundings& seen, Duration window, Seconds available) {
  std::vector<CellResult> cells;
  Seconds round{};
  for (const Question& question : questions_about(step, seen)) {
    const Seconds longer = round + round_time(question, seen, window);
    if (cells.empty() && longer * rounds_needed > available) {
      throw InputError(
          "comparing waits on this step takes {}, which is more than the time limit leaves; give "
          "--time-limit {:.0f}s, or a shorter step",
          rounded(longer * rounds_needed), std::ceil((longer * (rounds_wanted + 1)).count()) + 2);
    }
    if (!cells.empty() && longer * rounds_wanted > available) continue;
    round = longer;
    for (const Config& config : question.configs)
      cells.push_back({.sweep = std::string{question.sweep}, .config = config});
  }
  return cells;
}

}  // namespace hostpace
